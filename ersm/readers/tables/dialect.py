"""Delimited text: finds its delimiter and its way of quoting, and gives its rows. This needs no Arrow."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from ersm.core import limits
from ersm.core.errors import ErsmError
from ersm.core.notes import Caveat
from ersm.core.progress import report
from ersm.options import ReadOptions
from ersm.readers.input_file import InputFile
from ersm.readers.tables.raw_rows import COMMENT_MARKS, RawRow, first_line, preview_of, skipped, usual_width

_DELIMITERS = "\t;,|"  # a tie goes to the first
_HINT = re.compile(rb'"?sep=(.)"?[^\n]*\n')  # as Excel writes and reads
_SAMPLE_LINES = 200
_SAMPLE_BYTES = 1 << 17


class DelimitedText:
    """The text from the first line that may belong to the table. `delimiter` is None where none was found."""

    def __init__(self, file: InputFile, options: ReadOptions) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_BYTES))
        self.name, self.data, self.first_line = file.name, file.utf8, 1
        self.notes: list[str] = []  # they hold only if the text is read this way
        self.quote: str | None = '"'
        self.delimiter = options.delimiter
        if hint := _HINT.match(self.data):
            self.delimiter = self.delimiter or hint[1].decode(errors="ignore")
            self._drop_lines(1)
        self._drop_lines(first_line(options) - self.first_line)
        if options.header_row is None and options.skip is None:
            self._drop_comments(file.suffix)
        sample = self._sample()
        self.delimiter = self.delimiter or _sniff(sample, file.suffix)
        self.separator = self.delimiter or ("\t" if file.suffix == ".tsv" else ",")
        self._find_quoting(sample)
        try:
            self.preview = preview_of(self.rows())
        except ErsmError:
            if not self._are_quotes_text():
                raise
            self.quote = None
            self.preview = preview_of(self.rows())

    def rows(self, part: bytes | None = None, first_line: int | None = None) -> Iterator[RawRow]:
        """The rows of the whole text; or, forgiving bad quotes, of a part that starts at `first_line`."""
        source = io.BytesIO(self.data if part is None else part)
        lines = io.TextIOWrapper(source, encoding="utf-8", newline="")
        reader = csv.reader(
            (line.rstrip(" \n") + "\n" if line.endswith('" \n') else line for line in lines),
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=part is None,
        )
        start = line = first_line or self.first_line
        try:
            for count, cells in enumerate(reader, 1):
                yield RawRow(line, cells)
                line = start + reader.line_num
                if not count % 4096:
                    report("reading", source.tell() / len(self.data))
        except csv.Error as error:
            cause = f"a cell of more than {limits.CELL_BYTES:,} bytes, or " if "field limit" in str(error) else ""
            raise ErsmError(
                f"{self.name}, line {line}: {cause}a quote that is not closed where the cell ends"
            ) from error

    def swallowing_row(self) -> RawRow | None:
        """The first row with a quoted cell that runs over lines which would each be a whole row without the quotes."""
        for row in self.rows():
            if "\n" in (joined := "".join(row.cells)) and self.separator in joined:
                widths = {line.count(self.separator) + 1 for line in self.separator.join(row.cells).split("\n")}
                if len(widths) == 1 and all(cell.strip(self.separator + " \n") == cell for cell in row.cells):
                    return row
        return None

    def _drop_lines(self, count: int) -> None:
        if count > 0:
            self.data = self.data[after_lines(self.data, 0, count) :]
            self.first_line += count

    def _sample(self) -> str:
        """The first lines, whole."""
        end = min(after_lines(self.data, 0, _SAMPLE_LINES), after_lines(self.data, _SAMPLE_BYTES, 5))
        return self.data[:end].decode()

    def _drop_comments(self, suffix: str) -> None:
        """Drops the comments at the start, whose commas and quotes mean nothing. The last may be the header."""
        lines, comments = io.TextIOWrapper(io.BytesIO(self.data), encoding="utf-8"), []
        for number, line in enumerate(lines, self.first_line):
            if line.startswith(COMMENT_MARKS):
                comments.append(RawRow(number, [line.strip()]))
            elif line.strip():
                below = [line, *islice(lines, 20)]
                break
        else:
            return
        if not comments or 2 * sum(line.startswith(COMMENT_MARKS) for line in below) > len(below):
            return
        delimiter = self.delimiter or _sniff("".join(below), suffix) or ","
        last, first_below = (_line_widths(text, delimiter)[0] for text in (comments[-1].cells[0], below[0]))
        if last == first_below and (last > 1 or not comments[-1].cells[0].startswith("# ")):
            comments.pop()
        if comments:
            self.notes += skipped(self.name, comments, "as a comment" if len(comments) <= 3 else "of comments")
            self._drop_lines(comments[-1].line + 1 - self.first_line)

    def _find_quoting(self, sample: str) -> None:
        if _has_single_quotes(sample, self.separator):
            self.quote = "'"
            self.notes.append(Caveat(f"{self.name}: took ' for the quote around cells"))
        if self.quote is None or (quote := self.quote.encode()) not in self.data:
            return
        if b"\\" + quote in self.data and not self._parses():
            written, self.data = self.data, _with_doubled_quotes(self.data, self.separator, self.quote)
            if not self._parses():
                self.data = written
        if self.separator == "\t":  # such a file often has no quoting at all
            try:
                if row := self.swallowing_row():
                    self.quote = None
                    self.notes.append(
                        Caveat(f"{self.name}: took quotes as text, as one in line {row.line} is not closed")
                    )
            except ErsmError:
                self.quote = None

    def _are_quotes_text(self) -> bool:
        """Whether the text was written with no quoting: its lines have one width, and quotes pair up inside cells."""
        lines = [line.split(self.separator) for line in self.data.decode().split("\n") if self.separator in line]
        return len(set(map(len, lines))) == 1 and not any(cell.count('"') % 2 for line in lines for cell in line)

    def _parses(self) -> bool:
        try:
            return all(self.rows())
        except ErsmError:
            return False


def after_lines(data: bytes, start: int, count: int) -> int:
    """The offset that lies `count` line ends past `start`, or the end."""
    for _ in range(count):
        if not (start := data.find(b"\n", start) + 1):
            return len(data)
    return start


def _quoted_cell(delimiter: str, quote: str, inside: str) -> str:
    """A pattern for a cell that is quoted from end to end. `inside` matches one step between the quotes."""
    edge = rf"[^\n{re.escape(delimiter)}]"
    return rf"(?<!{edge}) *+{quote}((?>(?:{inside})*)){quote} *(?!{edge})"


def _without_quoted(text: str, delimiter: str, quote: str = '"') -> str:
    """The text with each quoted cell replaced by a NUL, which no text holds."""
    for inside in (rf"[^{quote}]++|{quote}{quote}", rf"[^{quote}\\]++|\\."):
        if quote in text:
            text = re.sub(_quoted_cell(delimiter, quote, inside), "\0", text)
    return text


def _line_widths(text: str, delimiter: str) -> list[int]:
    return [line.count(delimiter) + 1 for line in _without_quoted(text, delimiter).split("\n")]


def _sniff(sample: str, suffix: str) -> str | None:
    """The delimiter that gives most rows one width and leaves fewest quotes in the midst of cells."""
    if re.match(r'\s*(?:"[^"\n]*" )+"[^"\n]*"\n', sample):  # as R writes a table
        return " "
    scores = {}
    for delimiter in _DELIMITERS:
        lines = [line for line in _without_quoted(sample, delimiter).split("\n") if line.strip(delimiter + " \t")]
        if not any(delimiter in line.rstrip(delimiter + " ") for line in lines):
            continue
        rows = [RawRow(0, line.split(delimiter)) for line in lines]
        if delimiter in ";|" and suffix == ".csv" and _is_one_column(rows):
            continue
        widths = Counter(len(row.cells) for row in rows)
        with_quotes = sum('"' in line for line in lines)
        is_inside_quotes = with_quotes and delimiter not in _without_quoted(sample, ",")
        if delimiter == "," or not is_inside_quotes:
            scores[delimiter] = (widths[usual_width(rows)] + len(rows) - widths[1] - with_quotes / 2) / len(rows)
    return max(scores, key=scores.__getitem__, default=None)


def has_columns(text: str) -> bool:
    """Whether some delimiter gives most of the first lines one width."""
    sample = "\n".join(line for line in text.split("\n", _SAMPLE_LINES)[:-1] if not line.startswith(COMMENT_MARKS))
    for delimiter in _DELIMITERS:
        widths = Counter(_line_widths(re.sub(r"\n\s*\n", "\n", sample), delimiter))
        if any(width > 1 and 2 * count > widths.total() for width, count in widths.items()):
            return True
    return False


def _is_one_column(rows: list[RawRow]) -> bool:
    """A lone header over cells that hold lists of several lengths."""
    if len(rows[0].cells) > 1 or " " in rows[0].cells[0]:
        return False
    is_item = any(rows[0].cells[0] in row.cells for row in rows[1:])
    return not is_item and len({len(row.cells) for row in rows[1:]}) > 1


def _has_single_quotes(sample: str, delimiter: str) -> bool:
    """Whether most rows have a cell between single quotes, and no cell merely starts with one."""
    if "'" not in sample:
        return False
    rest = _without_quoted(_without_quoted(sample, delimiter).replace("\0", "_"), delimiter, "'")
    lines = [line for line in rest.split("\n") if line.strip()]
    starts_cell = re.search(rf"(?m)(?:^|{re.escape(delimiter)}) *'", rest)
    needs_double_quotes = any(delimiter in cell for cell in re.findall(_quoted_cell(delimiter, '"', '[^"]'), sample))
    return not starts_cell and not needs_double_quotes and 2 * sum("\0" in line for line in lines) >= len(lines) > 1


def _with_doubled_quotes(data: bytes, delimiter: str, quote: str) -> bytes:
    """Rewrites the escapes `\\"` and `\\\\` in quoted cells as standard CSV has them."""
    escape = re.compile(rf"\\([{quote}\\])")

    def rewritten(cell: re.Match[str]) -> str:
        return quote + escape.sub(r"\1", cell[1]).replace(quote, quote * 2) + quote

    return re.sub(_quoted_cell(delimiter, quote, rf"[^{quote}\\]++|\\."), rewritten, data.decode()).encode()
