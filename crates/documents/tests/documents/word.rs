//! What Word writes that python-docx does not.

use crate::corpus::assert_refused;
use crate::office::{changed, lines};

const BODY: &str = "word/document.xml";

/// The passages of a body, in which `{` and `}` stand for a run's start and end.
fn read(body: &str, others: &[(&str, &str, &str)]) -> Vec<String> {
    let body = body.replace('{', "<r><t>").replace('}', "</t></r>");
    let body = format!("<w:body>{body}</w:body><w:body>");
    let changes = [&[(BODY, "<w:body>", &*body)], others].concat();
    lines("a.docx", changed("lease.docx", &changes))
}

#[test]
fn changes_are_accepted_and_fields_give_their_results() {
    let mark = |kind| format!("<r><fldChar fldCharType='{kind}'/></r>");
    let [begin, separate, end] = ["begin", "separate", "end"].map(mark);
    let body = format!(
        "<p><pPr><rPr><del/></rPr></pPr>{{Pay }}<del><r><delText>500</delText></r></del><ins>{{610}}</ins></p>\
         <p><moveFrom>{{ now}}</moveFrom><hyperlink>{{ by R&amp;D }}</hyperlink>\
         {begin}<r><instrText>IF</instrText></r>{begin}{separate}{{inner}}{end}{separate}{{in June}}{end}\
         {{ for 10}}<r><rPr><vertAlign val='superscript'/></rPr><t>2</t></r></p>\
         <p><pPr><pStyle val='TOC1'/></pPr>{{Rent 2}}</p>"
    );
    assert_eq!(read(&body, &[]), ["a () Pay 610 by R&D in June for 10²"]);
}

#[test]
fn a_note_and_a_text_box_are_read_once_after_their_list() {
    let boxed = "<txbxContent><p>{Boxed.}</p></txbxContent>";
    let body = format!(
        "<p>{{Bring:}}<r><footnoteReference id='2'/><AlternateContent><Choice>{boxed}</Choice>\
         <Fallback>{boxed}</Fallback></AlternateContent></r></p><p>{{• oars}}</p>"
    );
    let link = "<Relationship Id='n' Type='x/footnotes' Target='n.xml'/></Relationships>";
    let notes = "<n><footnote id='2'><p><r><t>Noted.</t></r></p></footnote></n>";
    let parts =
        [("word/_rels/document.xml.rels", "</Relationships>", link), ("word/n.xml", "", notes)];
    assert_eq!(read(&body, &parts), ["a () Bring:\n- oars\nNoted.\nBoxed."]);
}

#[test]
fn headings_are_known_in_any_language_and_carry_their_numbers() {
    let styles = "<style styleId='Nadpis'><name val='heading 1'/><pPr><numPr><numId val='70'/></numPr></pPr></style>\
                  <style styleId='Moje'><basedOn val='Nadpis'/><pPr><outlineLvl val='1'/></pPr></style></w:styles>";
    let lists = "<abstractNum abstractNumId='70'><lvl ilvl='0'><start val='4'/><numFmt val='upperRoman'/><lvlText val='%1.'/></lvl>\
                 <lvl ilvl='1'><start val='1'/><pStyle val='Moje'/><numFmt val='lowerLetter'/><lvlText val='%1(%2)'/></lvl></abstractNum>\
                 <num numId='70'><abstractNumId val='70'/></num></w:numbering>";
    let heading = |style| format!("<p><pPr><pStyle val='{style}'/></pPr>{{{style}}}</p>");
    let body =
        ["Nadpis", "Moje", "Moje", "Nadpis", "Moje"].map(heading).join("<p>{.}</p>") + "<p>{.}</p>";
    let parts = [
        ("word/styles.xml", "</w:styles>", styles),
        ("word/numbering.xml", "</w:numbering>", lists),
    ];
    let passages = read(&body, &parts);
    assert_eq!(passages[2], "a: IV. Nadpis: IV(b) Moje () .");
    assert_eq!(passages[4], "a: V. Nadpis: V(a) Moje () .");
}

#[test]
fn bold_lines_are_headings_and_a_form_has_no_header() {
    let bold = |text| format!("<p><r><rPr><b/></rPr><t>{text}</t></r></p>");
    let row =
        |label, value| format!("<tr><tc>{}</tc><tc><p>{{{value}}}</p></tc></tr>", bold(label));
    let body =
        format!("{}<tbl>{}{}</tbl>", bold("Parties"), row("Owner", "Ada"), row("Tenant", "Bo"));
    assert_eq!(read(&body, &[]), ["a: Parties () Owner: Ada\nTenant: Bo"]);
}

#[test]
fn headers_and_footers_that_are_shown_are_read_once_without_page_numbers() {
    let field = "<r><fldChar fldCharType='begin'/><instrText> PAGE </instrText><fldChar fldCharType='separate'/><t>2</t><fldChar fldCharType='end'/></r>";
    let footer = format!(
        "<ftr><p><r><t>VAT GB123 | Page </t></r>{field}<r><t> of </t></r><fldSimple instr='NUMPAGES'><r><t>9</t></r></fldSimple></p></ftr>"
    );
    let links = "<Relationship Id='f' Type='footer' Target='f.xml'/><Relationship Id='h' Type='header' Target='h.xml'/></Relationships>";
    let parts = [
        ("word/_rels/document.xml.rels", "</Relationships>", links),
        ("word/f.xml", "", &*footer),
        ("word/h.xml", "", "<hdr><p><r><t>Draft</t></r></p></hdr>"),
    ];
    let section =
        "<sectPr><headerReference type='first' r:id='h'/><footerReference r:id='f'/></sectPr>";
    let body = format!("<p><pPr>{section}</pPr>{{Pay now.}}</p>{section}");
    assert_eq!(read(&body, &parts), ["a () Page footer: VAT GB123", "a () Pay now."]);

    let master = "<master-styles><master-page name='Standard'><header><p>HB-7, p. <page-number>2</page-number></p></header></master-page>\
                  <master-page name='Unused'><header><p>Draft</p></header></master-page></master-styles></office:document-styles>";
    let text = lines(
        "a.odt",
        changed("lease.odt", &[("styles.xml", "</office:document-styles>", master)]),
    );
    assert_eq!((&*text[0], text.len()), ("Boathouse lease () Page header: HB-7", 4));
}

#[test]
fn deep_nesting_and_a_huge_span_are_refused() {
    let deep = "<sdt>".repeat(200);
    assert_refused("a.docx", changed("lease.docx", &[(BODY, "<w:p>", &deep)]), "a.docx", "nested");
    let wide = (BODY, "gridSpan w:val=\"2", "gridSpan w:val=\"4000000000");
    assert_refused("a.docx", changed("lease.docx", &[wide]), "a.docx", "256 MiB");
}
