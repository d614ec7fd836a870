use hopscotch_data::{Result, Table, read_table};

fn table(text: &str) -> Result<Table> {
    read_table("t.csv", text, |cells| cells.iter().any(|cell| cell == "name"))
}

fn cells(table: &Table) -> Vec<Vec<String>> {
    table.rows.iter().map(|row| row.cells.clone()).collect()
}

#[test]
fn any_cells_survive_quoting_with_any_separator() {
    let mut random = fastrand::Rng::with_seed(1);
    let pieces = ["a", "é", ",", ";", "\t", "\"", "\n", " ", "'"];
    for _ in 0..500 {
        let separator = *random.choice(&[",", ";", "\t"]).unwrap();
        let (width, height) = (random.usize(2..5), random.usize(1..6));
        let mut cell = |_| {
            let middle: String = (0..4).map(|_| pieces[random.usize(..pieces.len())]).collect();
            format!("x{middle}y")
        };
        let rows: Vec<Vec<_>> = (0..height).map(|_| (0..width).map(&mut cell).collect()).collect();
        let mut text = vec!["name"; width].join(separator) + "\n";
        let mut lines = Vec::new();
        for row in &rows {
            lines.push(text.lines().count() + 1);
            let quoted: Vec<_> =
                row.iter().map(|cell| format!("\"{}\"", cell.replace('"', "\"\""))).collect();
            text += &(quoted.join(separator) + "\n");
        }
        let read = table(&text).unwrap();
        assert_eq!(cells(&read), rows, "{text}");
        assert_eq!(read.rows.iter().map(|row| row.line).collect::<Vec<_>>(), lines);
    }
}

#[test]
fn titles_blank_rows_and_repeated_headers_are_skipped() {
    let read = table("sep=;\nPets, week 3\n;\nname;age\nRex;1,5\n\n;;\nname;age\nTom\n").unwrap();
    assert_eq!((read.line, read.rows[1].line), (4, 9));
    assert_eq!(cells(&read), [["Rex", "1,5"], ["Tom", ""]]);
}

#[test]
fn a_comma_in_a_title_does_not_decide_the_separator() {
    let read = read_table("t", "Pets, all\nname;age\nRex;1\n", |cells| cells.len() > 1).unwrap();
    assert_eq!(read.header, ["name", "age"]);
}

#[test]
fn typed_quotes_are_understood() {
    let read = table("name, says\n\"Rex\" the dog, \"yes, please\" \n6\" nail,no\n").unwrap();
    assert_eq!(cells(&read), [["\"Rex\" the dog", "yes, please"], ["6\" nail", "no"]]);
}

#[test]
fn a_broken_row_is_named_by_its_line() {
    for (text, phrase) in [
        ("name,age\nRex,1\n\"Tom,2\nAda,3\n", "t.csv, line 3: a double quote"),
        ("name,age\n\"Tom,2\n\"Ada\",3\n", "t.csv, line 2: a double quote"),
        ("name,age\nRex,1\nTom,1,000\n", "t.csv, line 3: this row has 3 cells"),
        ("a,b\n1,2\n", "t.csv: it has no header"),
    ] {
        let message = table(text).unwrap_err().to_string();
        assert!(message.starts_with(phrase), "{message}");
    }
}
