// What must happen in the browser. `facts` come from page.py, which sends this again whenever they change.

const box = () => document.querySelector('[data-testid="stChatInputTextArea"]');

function openWorking(link) {
  const card = document.getElementById(link.hash.slice(1));
  card.popover = "auto";
  card.showPopover();
  const figure = link.getBoundingClientRect();
  const fitsBelow = innerHeight > figure.bottom + card.offsetHeight + 16;
  card.style.left = `${Math.max(8, Math.min(figure.left, innerWidth - card.offsetWidth - 8))}px`;
  card.style.top = `${Math.max(8, fitsBelow ? figure.bottom + 6 : figure.top - card.offsetHeight - 6)}px`;
}

async function copyAnswer(button) {
  await navigator.clipboard.writeText(button.dataset.text);
  button.classList.add("done");
  setTimeout(() => button.classList.remove("done"), 1500);
}

// After a restart the cookie is stale, and a reload leads to the page that asks for the new token.
async function checkServer() {
  const reply = await fetch("/_stcore/health", { cache: "no-store" }).catch(() => null);
  document.body.classList.toggle("offline", !reply?.ok);
  if (reply?.status === 401) {
    sessionStorage.setItem("unsent", box()?.value ?? "");
    location.reload();
  }
}

function focusBox(triesLeft = 20) {
  if (!box()) return triesLeft && setTimeout(focusBox, 150, triesLeft - 1);
  const isTyping = document.activeElement?.matches("textarea, input[type=text], input[type=password]");
  const unsent = sessionStorage.getItem("unsent");
  if (unsent || (!isTyping && !matchMedia("(pointer: coarse)").matches)) box().focus({ preventScroll: true });
  if (unsent) document.execCommand("insertText", false, unsent);
  sessionStorage.removeItem("unsent");
}

if (!document.body.dataset.offline) {
  document.addEventListener(
    "click",
    (event) => {
      const link = event.target.closest('a[href^="#figure-"]');
      const copy = event.target.closest("button.copy");
      if (link) {
        event.preventDefault();
        openWorking(link);
      }
      if (copy) copyAnswer(copy);
    },
    true,
  );
  setInterval(checkServer, 2000);
}
document.documentElement.lang = facts.language;
document.body.dataset.offline = facts.offline;
focusBox();
