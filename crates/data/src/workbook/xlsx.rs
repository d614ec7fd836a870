//! Excel's workbooks since 2007. calamine reads the cells, and what is hidden is read here.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsb, Xlsx};

use super::shown::Formats;
use super::{CELL_BYTES, Grid, Position, Sheet, damaged};
use crate::office::{Budget, Element, Links, Package, Refusal, Result, scan};

/// What calamine keeps for a style, besides its font's name and its format's code.
const STYLE_BYTES: usize = 400;

pub(super) fn read(bytes: &[u8], mut package: Package, budget: &mut Budget) -> Result<Vec<Sheet>> {
    package.check_sizes()?;
    let main = package.main_part()?;
    if main.ends_with(".bin") {
        return read_binary(bytes, budget);
    }
    let (tabs, links) = (package.xml(&main)?, package.links(&main)?);
    if tabs.name() != "workbook" {
        return Err(Refusal::Damaged);
    }
    charge_shared_parts(&mut package, &links, Budget::for_trees(bytes))?;
    let path = |tab| Some((Element::get(tab, "name")?, links.path(tab.get("id")?)?));
    let paths: BTreeMap<&str, &str> = tabs.find("sheet").filter_map(path).collect();
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
    let (mut sheets, mut formats, is_1904) = (Vec::new(), None, workbook.has_1904_epoch());
    for name in shown_sheets(workbook.sheets_metadata()) {
        let path = paths.get(&*name).ok_or(Refusal::Damaged)?;
        let (mut grid, formulas) = layout(&mut package, path, budget)?;
        let mut cells = workbook.worksheet_cells_reader(&name).map_err(damaged)?;
        let formats = formats.get_or_insert_with(|| {
            let codes = cells.styles().iter().map(|style| match &style.number_format {
                Some(it) => (it.format_id.unwrap_or_default(), Some(it.format_code.as_str())),
                None => (0, None),
            });
            Formats::new(codes, is_1904)
        });
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(damaged)? {
            if *cell.get_value() == DataRef::Empty {
                grid.uncomputed += usize::from(formulas.contains(&cell.get_position()));
            }
            grid.put(cell.get_position(), &formats.show(cell.get_value(), style), budget)?;
        }
        sheets.push(grid.into_sheet(&name, budget)?);
    }
    Ok(sheets)
}

/// `.xlsb`, of whose formats calamine tells only which are dates.
fn read_binary(bytes: &[u8], budget: &mut Budget) -> Result<Vec<Sheet>> {
    let mut workbook = Xlsb::new(Cursor::new(bytes)).map_err(damaged)?;
    let (mut sheets, formats) =
        (Vec::new(), Formats::new([].into_iter(), workbook.has_1904_epoch()));
    for name in shown_sheets(workbook.sheets_metadata()) {
        let mut cells = workbook.worksheet_cells_reader(&name).map_err(damaged)?;
        let mut grid = Grid::default();
        while let Some(cell) = cells.next_cell().map_err(damaged)? {
            budget.spend(1)?;
            grid.put(cell.get_position(), &formats.show(cell.get_value(), 0), budget)?;
        }
        sheets.push(grid.into_sheet(&name, budget)?);
    }
    Ok(sheets)
}

fn shown_sheets(sheets: &[calamine::Sheet]) -> Vec<String> {
    sheets.iter().filter(|sheet| is_shown(sheet)).map(|sheet| sheet.name.clone()).collect()
}

pub(super) fn is_shown(sheet: &calamine::Sheet) -> bool {
    sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
}

/// Refuses styles and shared strings that calamine would make too much of.
fn charge_shared_parts(package: &mut Package, links: &Links, mut budget: Budget) -> Result<()> {
    let styles = package.xml_or_empty(links.of_kind("styles").next())?;
    let names = styles.find("name").filter_map(|it| it.get("val"));
    let codes = styles.find("numFmt").filter_map(|it| it.get("formatCode"));
    let longest = names.chain(codes).map(str::len).max().unwrap_or_default();
    budget.spend(styles.find("xf").count().saturating_mul(STYLE_BYTES + 2 * longest))?;
    if let Some(path) = links.of_kind("sharedStrings").find(|path| package.has(path)) {
        package.read(path, |xml| scan(xml, &["si"], |_| budget.spend(2 * CELL_BYTES)))?;
    }
    Ok(())
}

/// An empty grid that knows which rows and columns are hidden and which cells are merged, and
/// where the formulas are.
fn layout(
    package: &mut Package,
    path: &str,
    budget: &mut Budget,
) -> Result<(Grid, BTreeSet<Position>)> {
    let (mut formulas, mut cell) = (BTreeSet::new(), Element::default());
    let (mut grid, mut row, mut is_filtered) = (Grid::default(), 0u32, false);
    let mut visit = |element: Element| {
        // A group that is folded away opens at a click.
        let is_hidden = element.flag("hidden") == Some(true)
            && element.number("outlineLevel").unwrap_or(0) == 0;
        let from_zero = |key| element.number::<u32>(key)?.checked_sub(1);
        match element.name() {
            "row" => {
                let own = from_zero("r").unwrap_or(row);
                grid.hidden_rows.extend(is_hidden.then_some(own));
                row = own.saturating_add(1);
            }
            "col" if is_hidden => {
                grid.hidden_columns.extend(from_zero("min").zip(from_zero("max")))
            }
            "mergeCell" => grid.merged.extend(element.get("ref").and_then(merged_range)),
            "filterColumn" => is_filtered = true,
            "c" => cell = element,
            "f" => formulas.extend(std::mem::take(&mut cell).get("r").and_then(position)),
            _ => {}
        }
        budget.spend(CELL_BYTES / 4)
    };
    let names = ["row", "col", "mergeCell", "filterColumn", "c", "f"];
    package.read(path, |xml| scan(xml, &names, &mut visit))?;
    for table in package.links(path)?.of_kind("table") {
        is_filtered |= package.xml_or_empty(Some(table))?.find("filterColumn").next().is_some();
    }
    // A filter is a passing view of the rows, which are all data.
    if is_filtered {
        grid.hidden_rows.clear();
    }
    Ok((grid, formulas))
}

/// The first cell and the last row of a range such as `B2:C4`.
fn merged_range(range: &str) -> Option<(Position, u32)> {
    let (first, last) = range.split_once(':')?;
    Some((position(first)?, position(last)?.0))
}

fn position(cell: &str) -> Option<Position> {
    let (letters, row) = cell.split_at(cell.find(|c: char| c.is_ascii_digit())?);
    let add = |sum: u32, c: char| sum.checked_mul(26)?.checked_add(c.to_digit(36)? - 9);
    let column = letters.chars().try_fold(0, add)?;
    Some((row.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?))
}
