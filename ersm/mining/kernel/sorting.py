"""Lists each row's ranks in falling order, by two counting sorts: rows by rank, and then ranks by row."""

from ersm.mining.kernel.state import BLOCKS, DONE, END, PHASE, RANKS, WORK, State


def sort_rows(s: State) -> None:
    """`next_item` holds where each of the `END` rows is to start."""
    blocks, ranks = s.registers[BLOCKS], s.registers[RANKS]
    for entry in range(s.registers[END] * blocks):
        for at in range(s.class_start[s.row_classes[entry]], s.class_start[s.row_classes[entry] + 1]):
            s.tally[s.class_ranks[at]] += 1
    top = 0
    for rank in range(ranks - 1, 0, -1):
        s.tally[rank], top = top, top + s.tally[rank]
    for row in range(s.registers[END]):
        for entry in range(row * blocks, (row + 1) * blocks):
            for at in range(s.class_start[s.row_classes[entry]], s.class_start[s.row_classes[entry] + 1]):
                s.occurrences[s.tally[s.class_ranks[at]]] = row
                s.tally[s.class_ranks[at]] += 1
    first = 0
    for rank in range(ranks - 1, 0, -1):
        for at in range(first, s.tally[rank]):
            s.items[s.next_item[s.occurrences[at]]] = rank
            s.next_item[s.occurrences[at]] += 1
        first = s.tally[rank]
    s.registers[WORK] = 2 * top
    s.registers[PHASE] = DONE
