// The look of a PDF report. pdf.py writes report.json, whose blocks are those of blocks.py.
#let report = json("report.json")
#let (ink, blue, grey, rule) = ("#1d2733", "#1f4e79", "#5f6b78", "#d5dce4").map(rgb)
#let chinese = "Noto Sans CJK SC"

#set document(title: report.title, author: "iQuery")
#set page(paper: "a4", margin: 2.3cm, footer: context align(center, text(8pt, grey, counter(page).display())))
#set text(9.5pt, ink, font: ("DejaVu Sans", chinese), lang: report.language)
#set par(leading: 0.75em, spacing: 1.1em)
#set heading(numbering: none)
#show heading: set block(above: 1.7em, below: 0.9em)
#show heading.where(level: 1): set text(12.5pt, blue)
#show heading.where(level: 2): set text(10.5pt, blue)
#show heading.where(level: 3): set text(9.5pt)
#show raw: set text(8pt, font: ("DejaVu Sans Mono", chinese))
#show link: set text(rgb("#1f5fa8"))

// The Chinese font has one weight, so an outline stands in for bold.
#show regex("\p{Han}+"): it => context if text.weight == "bold" { text(stroke: 0.025em + text.fill, it) } else { it }

// A long key or address has nowhere to break, and would run over the edge.
#show regex("[!-~]{27,}"): it => it.text.clusters().map(box).join()

// Text may repeat on a page, as a wide table's first column does. A link leads to the first.
#let place-of(name) = if name != "" [#metadata(none)#label(name)]
#let link-to(name, body) = context {
  let places = query(label(name))
  if places == () { body } else { link(places.first().location(), body) }
}

#let span(part) = {
  let body = if part.code { raw(part.text) } else { part.text }
  if part.bold { body = text(weight: "bold", body) }
  if part.italic { body = emph(body) }
  if part.doubt != none { body = highlight(fill: rgb("#fcdfa8"), body) }
  place-of(part.target)
  if part.anchor == "" { body } else { link-to(part.anchor, body) }
}
#let spans(line) = line.map(span).sum(default: [])

#let grid-of(part, is-short) = block(breakable: not is-short, {
  set text(8pt)
  set par(leading: 0.55em)
  set table.cell(breakable: false)
  table(
    columns: part.widths.map(width => width * 1pt),
    align: part.numeric.map(is-number => if is-number { right } else { left }),
    inset: (x: 6pt, y: 5pt),
    fill: (_, row) => if row == 0 { rgb("#edf1f5") },
    stroke: (_, row) => (bottom: if row == 0 { 1pt + rgb("#64809c") } else { 0.5pt + rule }),
    table.header(..part.header.map(cell => text(weight: "bold", spans(cell)))),
    ..part.rows.map(row => row.map(spans)).flatten(),
  )
})

#let boxed(fill, edge, body) = block(width: 100%, inset: 8pt, fill: rgb(fill), stroke: (left: 2pt + rgb(edge)), body)

#let blocks(all) = for it in all {
  if it.kind == "Heading" {
    if it.new_page { pagebreak(weak: true) }
    heading(level: it.level - 1, place-of(it.anchor) + spans(it.line))
  } else if it.kind == "Paragraph" {
    block(if it.quiet { text(8pt, grey, spans(it.line)) } else { spans(it.line) })
  } else if it.kind == "Items" {
    let items = it.items.map(item => [#blocks(item)])
    if it.start == none { list(..items) } else { enum(start: it.start, ..items) }
  } else if it.kind == "Table" {
    for part in it.parts { grid-of(part, it.is_short) }
  } else if it.kind == "Picture" {
    context {
      let drawn(..size) = image(it.file, alt: it.description, ..size)
      block(if measure(drawn(width: 13.5cm)).height > 18cm { drawn(height: 18cm) } else { drawn(width: 13.5cm) })
    }
  } else if it.kind == "Code" {
    boxed("#f4f6f9", "#d5dce4", raw(it.text, block: true, lang: if it.language != "" { it.language }))
  } else if it.kind == "Callout" {
    let (fill, edge) = if it.tone == "warning" { ("#fef5e4", "#d98a00") } else { ("#f1f4f8", "#64809c") }
    boxed(fill, edge, {
      if it.title != "" { block(sticky: true, text(weight: "bold", it.title)) }
      blocks(it.blocks)
    })
  }
}

#block(width: 100%, inset: (bottom: 8pt), below: 1.6em, stroke: (bottom: 1.5pt + blue), {
  block(text(19pt, blue, weight: "bold", report.title))
  text(8.5pt, grey, report.byline)
})
#blocks(report.blocks)
