from pathlib import Path

import pytest
from PIL import Image

from iquery.tools.result_text import unfenced


def pictures(step):
    assert step.status == "ok", step.output
    return [Path(file) for file in step.files if file.endswith(".png")]


def test_a_chart_is_saved_and_described(warm):
    step = warm.draw(
        "plt.bar(['月付', '两年'], [42.7, 2.8])\nplt.title('流失率')\nplt.xlabel('合同')\nplt.ylabel('%')\nplt.show()"
    )
    (picture,) = pictures(step)
    assert picture.is_absolute() and picture.is_relative_to(warm.folder) and Image.open(picture).width > 900
    assert (
        unfenced(step.output)
        == f'Saved {picture.name}: title "流失率"; x axis "合同"; y axis "%"; 2 bars: 月付 = 42.7, 两年 = 2.8'
    )


@pytest.mark.parametrize("setting", ["", "plt.rcParams['font.sans-serif'] = ['SimHei']", "plt.style.use('classic')"])
def test_chinese_renders_whatever_font_the_code_asks_for(warm, setting):
    def drawn(title):
        step = warm.draw(f"with plt.rc_context():\n    {setting}\n    plt.title('{title}'); plt.savefig('t.png')")
        assert "Glyph" not in step.output
        return Image.open(pictures(step)[0]).tobytes()

    assert drawn("流失") != drawn("合同")  # Two empty boxes would look alike.


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("plt.plot([1]); plt.show(); plt.plot([2]); plt.show(block=True)", 2),
        ("plt.plot([1]); plt.close()", 1),
        ("for n in range(2):\n    plt.plot([n]); plt.clf()", 2),
        ("from matplotlib.figure import Figure\nFigure().subplots().plot([1]);", 1),
        ("plt.plot([1]); plt.savefig('own.png'); plt.close()", 1),
        ("plt.plot([1]); plt.savefig('own.pdf')", 1),
        ("plt.figure(); pd.Series([1]).to_frame().plot()", 1),
    ],
)
def test_every_figure_is_kept_once_even_from_python_inter(warm, code, count):
    assert len(pictures(warm.run(code))) == count


@pytest.mark.parametrize(
    ("code", "held"),
    [
        ("pd.Series([3, 4], ['a', 'b']).plot.barh()", "2 bars: a = 3, b = 4"),
        ("plt.hist([0, 1, 1, 3], bins=3)", "histogram of 3 bins: 0 to 1 = 1, 1 to 2 = 2, 2 to 3 = 1"),
        ("plt.pie([1, 3], labels=['x', 'y'])", "pie of 2 slices: x 25.0%, y 75.0%"),
        ("plt.scatter([1, 2], [5, 9])", "scatter of 2 points, x from 1 to 2, y from 5 to 9"),
        ("plt.plot(range(40), label='n')", 'line "n" of 40 points: first 0 = 0, last 39 = 39'),
        ("plt.plot(pd.to_datetime(['2024-01-31']), [7])", "2024-01-31 = 7"),
        ("plt.boxplot([[1, 2, 3]], tick_labels=['a'])", "boxes or error bars for a"),
        ("import seaborn\nseaborn.barplot(x=['a', 'a'], y=[1, 2], hue=['p', 'q'])", 'bars "q": a = 2'),
        ("plt.imshow([[1, 2, 3]])", "heat map of 1 by 3 cells, from 1 to 3"),
        ("plt.subplots(1, 2)[1][0].axhline(2)", "Panel 1: level line at 2\nPanel 2: EMPTY"),
    ],
)
def test_the_model_is_told_what_a_chart_holds(warm, code, held):
    output = unfenced(warm.draw(code).output)
    assert output.startswith("Saved figure") and held in output


def test_a_picture_is_never_overwritten(warm):
    (first,) = pictures(warm.draw("plt.plot([1, 2]); plt.savefig('same.png')"))
    before = first.read_bytes()
    (second,) = pictures(warm.draw("plt.plot([2, 1]); plt.savefig('same.png')"))
    assert first.read_bytes() == before != second.read_bytes()


def test_an_earlier_figure_is_saved_again_only_if_it_changed(warm):
    warm.draw("fig, ax = plt.subplots()\nax.plot([1, 2])")
    assert pictures(warm.run("len(ax.lines)")) == []
    assert 'title "Later"' in warm.draw("ax.set_title('Later');").output
    warm.ok("del fig, ax")


def test_a_failed_step_leaves_no_figure_for_the_next(warm):
    assert warm.draw("plt.plot([1]); 1 / 0").files == []
    assert warm.draw("pass").output == "The code drew no figure."


def test_a_figure_that_cannot_be_drawn_fails_the_step(warm):
    assert "ValueError" in warm.error("marker = 1; plt.title(r'$\\nonsense$');")
    assert warm.ok("'marker' in dir()") == "False"


def test_crowded_labels_are_slanted_and_others_are_level(warm):
    warm.draw("a = pd.Series([1, 2], ['a', 'b']).plot.bar(); plt.figure()\nb = plt.bar([c * 30 for c in 'abcd'], 1)")
    assert warm.ok("[x.get_xticklabels()[0].get_rotation() for x in (a, b[0].axes)]") == "[0.0, 30.0]"
    warm.ok("del a, b")


@pytest.mark.parametrize(
    ("text", "is_maths"),
    [
        *((money, False) for money in ("$5 and $10", "$5-$10", "Sales ($) by cost_center ($)", "$1_000 {to $2^")),
        *((money, False) for money in ("net_$,gross_$", "$US and $CA", "x=$5, y=$k")),
        *((maths, True) for maths in ("$R^2$ = 0.9", "$x$", r"$\alpha$ and $\beta_1$", r"$\mathdefault{10^{3}}$")),
    ],
)
def test_dollars_are_money_unless_they_clearly_set_off_maths(warm, text, is_maths):
    step = warm.draw(f"title = plt.title({text!r})\nplt.tight_layout()\nprint(title.get_parse_math())")
    assert pictures(step) and unfenced(step.output).startswith(str(is_maths))
