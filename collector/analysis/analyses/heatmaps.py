"""Each reading's heatmap, as an array and as a picture."""

from __future__ import annotations

import io

import numpy as np

from collector.analysis.attention.heatmaps import heatmap
from collector.analysis.engine.contract import WHY, Analysis, Sheet
from collector.analysis.engine.pictures import Board
from collector.analysis.engine.viewing import Viewing
from collector.analysis.measure import Undefined


def _of_reading(viewing: Viewing, sheet: Sheet) -> None:
    for plane in viewing.planes:
        fixations, name, why = viewing.fixations(plane), "", ""
        try:
            cells = heatmap(fixations, plane.rect_px, plane.grid(viewing.options.map_px))
        except Undefined as error:
            why = str(error)
        else:
            name, buffer = f"{viewing.file_stem('heatmaps', plane)}.npy", io.BytesIO()
            np.save(buffer, cells)
            sheet.files[name] = buffer.getvalue()
            board = Board(viewing, plane, sheet)
            board.tile(f"{viewing.reading.id}: heatmap and the reader's ellipses", cells)
            for box in viewing.boxes(plane):
                board.ellipse(box, "#56b4e9")
            board.save("heatmaps")
        sheet.add(
            "heatmaps", plane._asdict() | {"fixations": fixations.count, "file": name, WHY: why}
        )


ANALYSIS = Analysis(_of_reading)
