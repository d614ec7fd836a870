//! OpenDocument's workbooks, which save each cell's text as it is shown. calamine gives only the
//! bare values, and copies a repeated cell without limit.

use super::{Grid, Sheet};
use crate::office::{Budget, Element, OpenStyles, Package, Refusal, Result};

/// A cell that is repeated takes no room in the file, and may become a passage.
const COPY_BYTES: usize = 256;

pub(super) fn read(mut package: Package, budget: &mut Budget) -> Result<Vec<Sheet>> {
    let content = package.xml("content.xml")?;
    let styles = OpenStyles::new(&[&content]);
    let tables = content.at("body/spreadsheet").ok_or(Refusal::Damaged)?.all("table");
    let sheet = |table: &Element| {
        let mut reader = Reader { styles: &styles, budget, grid: Grid::default(), next: (0, 0) };
        reader.lines(table, false)?;
        reader.grid.into_sheet(table.get("name").unwrap_or_default(), budget)
    };
    tables.filter(|table| styles.shows(table)).map(sheet).collect()
}

struct Reader<'a> {
    styles: &'a OpenStyles<'a>,
    budget: &'a mut Budget,
    grid: Grid,
    /// The row and the column that are next to be described.
    next: (u32, u32),
}

impl Reader<'_> {
    /// Reads rows and columns. Those of a group are not hidden, since a click unfolds it.
    fn lines(&mut self, parent: &Element, is_grouped: bool) -> Result<()> {
        for line in parent.children() {
            let is_hidden = !is_grouped && !self.styles.shows(line);
            match line.name() {
                "table-column" => {
                    let first = self.next.1;
                    self.next.1 = first.saturating_add(count(line, "number-columns-repeated"));
                    self.grid.hidden_columns.extend(is_hidden.then_some((first, self.next.1 - 1)));
                }
                "table-row" => {
                    let rows = count(line, "number-rows-repeated");
                    match is_hidden {
                        true => _ = self.grid.hidden_rows.insert(self.next.0),
                        false => self.row(line, rows)?,
                    }
                    self.next.0 = self.next.0.saturating_add(rows);
                }
                name => self.lines(line, is_grouped || name.ends_with("-group"))?,
            }
        }
        Ok(())
    }

    fn row(&mut self, row: &Element, rows: u32) -> Result<()> {
        let (top, mut left) = (self.next.0, 0u32);
        for cell in row.children().iter().filter(|cell| cell.name().ends_with("table-cell")) {
            let columns = count(cell, "number-columns-repeated");
            let (text, right) = (self.text(cell), left.saturating_add(columns));
            if cell.name() == "table-cell" && !text.trim().is_empty() {
                let copies = (rows as usize).saturating_mul(columns as usize) - 1;
                self.budget.spend(copies.saturating_mul(COPY_BYTES))?;
                for row in top..top.saturating_add(rows) {
                    (left..right)
                        .try_for_each(|it| self.grid.put((row, it), &text, self.budget))?;
                }
                let below = count(cell, "number-rows-spanned") - 1;
                self.grid
                    .merged
                    .extend((below > 0).then(|| ((top, left), top.saturating_add(below))));
            }
            left = right;
        }
        Ok(())
    }

    /// Some programs save only the value.
    fn text(&self, cell: &Element) -> String {
        let lines: Vec<_> = cell.all("p").map(|it| self.styles.text(it, &mut Vec::new())).collect();
        let keys = ["string-value", "date-value", "time-value", "boolean-value", "value"];
        let value = keys.iter().find_map(|key| cell.get(key)).filter(|_| lines.is_empty());
        value.map_or_else(|| lines.join("\n"), str::to_owned)
    }
}

fn count(element: &Element, key: &str) -> u32 {
    element.number::<u64>(key).map_or(1, |count| count.clamp(1, u32::MAX.into()) as u32)
}
