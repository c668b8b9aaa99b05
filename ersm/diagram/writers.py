"""A line diagram as SVG, TikZ or DOT. As in ConExp, a blue half marks a node with concepts, a black half resources."""

from collections.abc import Iterator
from html import escape

from ersm.core.text import counted, visible
from ersm.diagram.labels import Node
from ersm.diagram.picture import FONT_SIZE, LINE_HEIGHT, RADIUS, draw

_BLUE = "1F5FA8"
_TEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[]*-`'"}  # else an argument of \\, or half of a ligature
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "…": r"\dots{}"}
    | dict.fromkeys(map(visible, map(chr, [*range(0x20), 0x7F, 0x80])), "?")  # LaTeX has no pictures of controls
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"}
)


def svg_lines(nodes: list[Node]) -> Iterator[str]:
    """An SVG document that needs no other file, script or style sheet."""
    width, height, centres, labels = draw(nodes)
    size = f'width="{width:.0f}" height="{height:.0f}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width:.0f} {height:.0f}" role="img">'
    yield f'<rect {size} fill="white"/>'
    yield '<g stroke="#555" stroke-width="0.9">'
    for (x, y), node in zip(centres, nodes, strict=True):
        for to_x, to_y in (centres[lower] for lower in node.below):
            yield f'<line x1="{x:.1f}" y1="{y:.1f}" x2="{to_x:.1f}" y2="{to_y:.1f}"/>'
    yield "</g>"
    yield f'<g font-family="Helvetica, Arial, sans-serif" font-size="{FONT_SIZE:g}" text-anchor="middle">'
    for label in labels:
        box = f'x="{label.left:.1f}" y="{label.top + 1:.1f}" width="{label.width:.1f}" height="{label.height - 2:.1f}"'
        yield f'<rect {box} rx="3" fill="white" fill-opacity="0.7"/>'
        style = 'font-style="italic"' if label.names_resources else f'fill="#{_BLUE}"'
        for at, line in enumerate(label.lines):
            x, y = label.left + label.width / 2, label.top + (at + 0.78) * LINE_HEIGHT
            yield f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(line, quote=False)}</text>'
    yield "</g>"
    for (x, y), node in zip(centres, nodes, strict=True):
        yield f"<g><title>{counted(node.card, 'resource')}</title>"
        yield f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{RADIUS:g}" fill="white" stroke="black"/>'
        inner = RADIUS - 0.5
        for names, sweep, colour in ((node.concepts, 1, f"#{_BLUE}"), (node.resources, 0, "black")):
            if names:
                yield f'<path d="M{x - inner:.1f} {y:.1f}a{inner} {inner} 0 0 {sweep} {2 * inner} 0z" fill="{colour}"/>'
        yield "</g>"
    yield "</svg>"


def tikz_lines(nodes: list[Node]) -> Iterator[str]:
    """A `tikzpicture` to `\\input`. Edges and labels refer to their nodes, so a node can be moved by hand."""
    _, _, centres, labels = draw(nodes)
    yield r"% Needs \usepackage{tikz}. To resize it, change x, y and the font."
    yield rf"\definecolor{{concept}}{{HTML}}{{{_BLUE}}}%"
    yield r"\begin{tikzpicture}[x=0.75pt, y=-0.75pt, font=\footnotesize,"
    yield rf"  space/.style={{circle, draw, fill=white, inner sep=0pt, minimum size={1.5 * RADIUS:g}pt}},"
    yield r"  names/.style={align=center, inner sep=0.5pt, fill=white, fill opacity=0.7, text opacity=1},"
    yield r"  concepts/.style={names, text=concept}, resources/.style={names, font=\footnotesize\itshape}]"
    for at, (x, y) in enumerate(centres):
        yield rf"\node[space] (n{at}) at ({x:.1f}, {y:.1f}) {{}};"
    for at, node in enumerate(nodes):
        yield from (rf"\draw[black!65] (n{at}) -- (n{lower});" for lower in node.below)
    for label in labels:
        x, y = centres[label.node]
        shift = f"{label.left + label.width / 2 - x:.1f}, {label.top + label.height / 2 - y:.1f}"
        style = "resources" if label.names_resources else "concepts"
        text = r"\\".join(line.translate(_TEX_ESCAPES) for line in label.lines)
        yield rf"\path (n{label.node}) +({shift}) node[{style}] {{{text}}};"
    radius = f"{0.75 * RADIUS:g}pt"
    for at, node in enumerate(nodes):
        for names, turn, colour in ((node.concepts, 180, "concept"), (node.resources, -180, "black")):
            if names:
                yield rf"\filldraw[fill={colour}] (n{at}) +({radius}, 0pt) arc (0:{turn}:{radius}) -- cycle;"
    yield r"\end{tikzpicture}"


def dot_text(name: str) -> str:
    """A name as it must be written between double quotes for Graphviz to show it as it is."""
    return visible(name).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def dot_lines(nodes: list[Node]) -> Iterator[str]:
    """A graph for Graphviz to lay out. A node's label has its concepts, a rule, and its resources."""
    yield "digraph lattice {"
    yield '  node [shape=box, style=rounded, fontname="Helvetica", fontsize=11, margin="0.08,0.04", width=0, height=0];'
    yield "  edge [arrowhead=none];"
    for at, node in enumerate(nodes):
        rule = ["―"] if node.concepts and node.resources else []
        label = "\\n".join(map(dot_text, [*node.concepts, *rule, *node.resources]))
        if not label:
            look = ", shape=circle, width=0.14"
        else:
            look = ', style="rounded,filled", fillcolor="#DCE9F7"' if node.concepts else ""
        yield f'  {at} [label="{label}", card={node.card}{look}];'
    for at, node in enumerate(nodes):
        yield from (f"  {at} -> {lower};" for lower in node.below)
    yield "}"
