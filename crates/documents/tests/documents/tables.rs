//! A table reads alike in every format.

use hopscotch_documents::Format;

use crate::corpus::assert_refused;
use crate::html::text;
use crate::office::changed;

/// Rows are parted by `/`, and cells by commas.
fn marked_up(table: &str, row: [&str; 2], cell: [&str; 2]) -> String {
    let cell = |text: &str| [cell[0], text, cell[1]].concat();
    table
        .split('/')
        .map(|it| [row[0], &String::from_iter(it.split(',').map(cell)), row[1]].concat())
        .collect()
}

fn workbook(table: &str) -> Vec<u8> {
    let rows = marked_up(table, ["<row>", "</row>"], ["<c t='str'><v>", "</v></c>"]);
    let rows = format!("<sheetData>{rows}</sheetData><sheetData>");
    changed("fleet.xlsx", &[("xl/worksheets/sheet2.xml", "<sheetData>", &rows)])
}

#[track_caller]
fn assert_sheets(table: &str, expected: &str) {
    assert_eq!(text("a.csv", table.replace('/', "\n")), expected);
    let text = text("a.xlsx", workbook(table));
    assert!(text.ends_with(&format!("Oars: 0.3\n{expected}")), "{text}");
}

#[test]
fn an_unmarked_first_row_is_a_header_only_if_it_reads_as_one() {
    for (table, expected) in [
        (
            "Tenant,Jane Okafor/Rent,900/Deposit,1800",
            "Tenant: Jane Okafor\nRent: 900\nDeposit: 1800",
        ),
        ("Name,Tom Price/Salary,520/Manager,Bo", "Name: Tom Price\nSalary: 520\nManager: Bo"),
        ("Team,Sales/Rent,900/Owner,Bo", "Team: Sales\nRent: 900\nOwner: Bo"),
        ("Month,June/Rent,900", "Month: June\nRent: 900"),
        ("Founded,1896/Members,40", "Founded: 1896\nMembers: 40"),
        ("Item,Cost/Rent,900/Power,90", "Item: Rent; Cost: 900\nItem: Power; Cost: 90"),
        ("Stadt,Einwohner/Ulm,129", "Stadt: Ulm; Einwohner: 129"),
        ("Name,Role,Town/Ann,Cook,Oslo", "Name: Ann; Role: Cook; Town: Oslo"),
        ("Ann,Cook,555-1/Bo,Guide,555-2", "Ann; Cook; 555-1\nBo; Guide; 555-2"),
        ("Size,0.5,1,1.5,2/Bolt,4,5,6,7", "Size: Bolt; 0.5: 4; 1: 5; 1.5: 6; 2: 7"),
        ("Oslo,10,20,30/Lima,5,9,2", "Oslo; 10; 20; 30\nLima; 5; 9; 2"),
    ] {
        assert_sheets(table, expected);
        let rows = marked_up(table, ["<tr>", ""], ["<td>", ""]);
        assert_eq!(text("a.html", format!("<table>{rows}")), expected);
        let rows = marked_up(table, ["<tr>", "</tr>"], ["<tc><p><r><t>", "</t></r></p></tc>"]);
        let body = format!("<w:body><tbl>{rows}</tbl></w:body><w:body>");
        assert_eq!(
            text("a.docx", changed("lease.docx", &[("word/document.xml", "<w:body>", &body)])),
            expected
        );
    }
    let export =
        String::from_iter(('a'..'m').map(|it| format!("\n{it},{}", ["x", "7"][it as usize % 2])));
    assert!(text("a.csv", format!("Slovo,Výraz{export}")).starts_with("Slovo: a; Výraz: 7\n"));
}

#[test]
fn each_table_of_a_sheet_has_its_own_names() {
    let both = "Item: Rent; Cost: 9\nPerson: Ann; Role: Cook";
    assert_sheets("Item,Cost/Rent,9//Person,Role/Ann,Cook", both);
    assert_sheets("Item,Cost,,Person,Role/Rent,9,,Ann,Cook", both);
    assert_sheets("Item,Cost/Rent,9//Signed,Ann", "Item: Rent; Cost: 9\nSigned: Ann");
    assert_sheets(
        "Boat,Hull,Rig/Tern,Oak,Gaff///Crew,Oar,Side/Ann,Bow,Port",
        "Boat: Tern; Hull: Oak; Rig: Gaff\nCrew: Ann; Oar: Bow; Side: Port",
    );
    assert_sheets("Item,May,,June,July/Rent,9,,8,7", "Item: Rent; May: 9; June: 8; July: 7");
    let bank = "Account: 12345\nDate: 2 May; Payee: Shop; Amount: -12";
    assert_sheets("Account,12345//Date,Payee,Amount/2 May,Shop,-12", bank);
    let text = Format::SHEET
        .read_text("a", &workbook("Item,Cost/Rent,9//Person,Role/Ann,Cook"))
        .unwrap()
        .text;
    assert!(text.ends_with("Item | Cost\nRent | 9\n\nPerson | Role\nAnn | Cook"), "{text}");
}

#[test]
fn a_row_that_is_too_long_is_kept_with_a_warning_and_padding_is_bounded() {
    let sparse = "a,".repeat(2000) + &"\nb".repeat(2000);
    assert_refused("a.csv", sparse, "a.csv", "far shorter than its header");
    let export = "Item,Count\nHinge,37\nRope, tarred,12\nOar,2";
    assert_eq!(
        text("a.csv", export),
        "Item: Hinge; Count: 37\nItem: Oar; Count: 2\nRope; tarred; 12"
    );
    let warnings = Format::CSV.read("a.csv", export.as_bytes()).unwrap().warnings;
    assert!(matches!(&warnings[..], [only] if only.starts_with("a.csv, line 3: ")), "{warnings:?}");
    assert_eq!(
        text("a.csv", "Konto;7\n\nTag;Name;Betrag\nMo;Ada;1,50"),
        "Konto: 7\nTag: Mo; Name: Ada; Betrag: 1,50"
    );
}

#[test]
fn a_long_form_has_no_header() {
    let labels = "Salary Phone Town Desk Badge Locker Shift Canteen Union Pension".split(' ');
    let form = String::from_iter(labels.map(|it| format!("\n{it},{}", &it[1..])));
    assert!(text("a.csv", format!("Name,Jane{form}")).starts_with("Name: Jane\nSalary: alary\n"));
}

#[test]
fn no_layout_loses_a_cell() {
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..200 {
        let (mut csv, mut html, mut words) = (String::new(), "<table>".to_owned(), Vec::new());
        for _ in 0..rng.usize(1..9) {
            html += "<tr>";
            for _ in 0..rng.usize(..6) {
                let at = words.len();
                let word =
                    [format!("w{at}x"), format!("7{at:02}"), String::new()][rng.usize(..3)].clone();
                let tag = ["td", "td", "th", "td colspan=2", "th colspan=5", "td rowspan=2"]
                    [rng.usize(..6)];
                html += &format!("<{tag}>{word}");
                csv += &format!("{word},");
                words.push(word);
            }
            csv += "\n";
        }
        for (name, source) in [("a.csv", csv), ("a.html", html)] {
            let blocks = format!(
                "{:?}",
                Format::of(name).unwrap().read(name, source.as_bytes()).unwrap().blocks
            );
            assert!(words.iter().all(|word| blocks.contains(word)), "{source}\n{blocks}");
        }
    }
}

#[test]
fn a_format_puts_its_words_around_a_text() {
    let prefix = ("xl/styles.xml", "formatCode=\"0.0%", "formatCode=\"&quot;KABA:&quot;@");
    let cell = ("xl/worksheets/sheet1.xml", "t=\"n\"><v>0.25<", "t=\"str\"><v>x7<");
    let text = text("a.xlsx", changed("fleet.xlsx", &[prefix, cell]));
    assert!(text.contains("Share: KABA:x7\n"), "{text}");
}
