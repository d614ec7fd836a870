"""Writes the office samples with python-docx, python-pptx, openpyxl and LibreOffice."""

import datetime
import re
import subprocess
import zipfile
from pathlib import Path

import docx  # type: ignore[import-not-found]
import openpyxl  # type: ignore[import-untyped]
import pptx  # type: ignore[import-not-found]

UNREAD = "theme|thumbnail|settings|font|layout|master|custom|effects|props|conf|rdf|content_types"
UNREAD_STYLES = (
    rb'(?s)<w:latentStyles.*</w:latentStyles>|<w:style w:type="table".*?</w:style>'
    rb"|<style:(text|paragraph)-properties [^>]*/>"
)


def lease() -> None:
    text = docx.Document()
    text.add_heading("Boathouse lease", 0)
    text.add_heading("Terms", 1)
    text.add_paragraph("The club must:").add_run(" Not to be seen.").font.hidden = True
    text.add_paragraph("keep the slip clear", "List Number")
    text.add_paragraph("of weed", "List Bullet 2")
    text.add_paragraph("lock the gate", "List Number")
    text.add_heading("Rent", 2)
    rows = ["Berth,Crowns,", ",Summer,Winter", "North,610,400", ",75,"]
    table = text.add_table(4, 3)
    for row, line in zip(table.rows, rows, strict=True):
        for cell, word in zip(row.cells, line.split(","), strict=True):
            cell.text = word
    for first, last in [(0, 3), (1, 2), (6, 9), (10, 11)]:
        table.cell(*divmod(first, 3)).merge(table.cell(*divmod(last, 3)))
    text.save("lease.docx")


def regatta() -> None:
    deck = pptx.Presentation()
    slides = [("Regatta", "June"), ("Draft", "Not to be seen."), ("Fees", ""), ("Races", "Eights")]
    for number, (title, body) in enumerate(slides):
        slide = deck.slides.add_slide(deck.slide_layouts[min(number, 1)])
        slide.shapes.title.text, slide.placeholders[1].text = title, body
    deck.slides[1].element.set("show", "0")
    inner = slide.placeholders[1].text_frame.add_paragraph()
    inner.text, inner.level = "at noon", 1
    slide.notes_slide.notes_text_frame.text = "Mind the tide."
    table = deck.slides[2].shapes.add_table(2, 2, 0, 0, 4_000_000, 900_000).table
    for cell, word in zip(table.iter_cells(), ["Boat", "Fee", "Four", "12"], strict=True):
        cell.text = word
    order = deck.element.sldIdLst
    order.insert(2, order[3])
    deck.save("regatta.pptx")


def fleet() -> None:
    book = openpyxl.Workbook()
    boats = book.active
    boats.title = "Boats"
    boats.append(["Stock in June"])
    boats.append([])
    boats.append(["Class", "Boat", "Bought", "Price", "Share", "Margin", "Oars"])
    boats.append(["Four", "Petrel", datetime.date(2021, 3, 9), 1250.5, 0.25, 77, "=2*4"])
    boats.append([None, "Curlew", datetime.date(2019, 12, 1), 900, 0.075, 77, 0.1 + 0.2])
    boats.append(["Not to be seen."])
    boats.merge_cells("A4:A5")
    for column, code in zip("CDE", ["d mmm yyyy", '"$"#,##0.00', "0.0%"], strict=True):
        boats[f"{column}4"].number_format = boats[f"{column}5"].number_format = code
    boats.column_dimensions["F"].hidden = boats.row_dimensions[6].hidden = True
    for name, answer in [("Quiz", 1896), ("Old", "Not to be seen.")]:
        sheet = book.create_sheet(name)
        sheet.append(["Question", "Answer"])
        sheet.append(["When was the club founded?", answer])
    sheet.sheet_state = "hidden"
    book.save("fleet.xlsx")


def slim(path: Path) -> None:
    """Drops the parts and styles that are not read, to keep the samples small."""
    with zipfile.ZipFile(path) as old:
        parts = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as new:
        for name, data in parts.items():
            if name.endswith("styles.xml"):
                data = re.sub(UNREAD_STYLES, b"", data)
            if not re.search(UNREAD, name.lower()) and (
                path.suffix == ".odt" or name != "styles.xml"
            ):
                new.writestr(name, data)


lease()
regatta()
fleet()
for source, ending in [("lease.docx", "odt"), ("regatta.pptx", "odp"), ("fleet.xlsx", "ods")]:
    subprocess.run(["soffice", "--headless", "--convert-to", ending, source], check=True)
subprocess.run(["soffice", "--headless", "--convert-to", "xls", "fleet.xlsx"], check=True)
for name in ["lease.docx", "lease.odt", "regatta.pptx", "regatta.odp", "fleet.xlsx", "fleet.ods"]:
    slim(Path(name))
