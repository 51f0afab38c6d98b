//! Runs `xtask releases` against small pages in the shape of NVIDIA's, served from this computer.

#![allow(clippy::unwrap_used)]

use std::{fs, process::Command, thread};

use tiny_http::{Response, Server};

const PTX_MANUAL: &str = r#"
<table><tr><th>PTX ISA Version</th><th>Feature</th></tr><tr><td>any</td><td>thing</td></tr></table>
<table><thead><tr><th>PTX ISA Version</th><th>CUDA Release</th><th>Supported Targets</th></tr></thead><tbody>
<tr><td>PTX ISA 1.0</td><td>CUDA 1.0</td><td><code>sm_{10,11}</code></td></tr>
<tr><td>PTX ISA 1.5</td><td>driver r190</td><td><code>sm_{10,11}</code></td></tr>
<tr><td rowspan="2"><p>PTX ISA 8.5</p></td><td>CUDA 12.5, driver r555</td>
    <td rowspan="2"><code>sm_{10,11}</code>, <code>sm_20</code>,
    <code>sm_{90,90a}</code></td></tr>
<tr><td>CUDA 12.6,&nbsp;driver r560</td></tr>
<tr><td>PTX ISA 8.6</td><td>CUDA 12.7, driver r565</td><td><code>sm_{100,100a}</code></td></tr>
<tr><td>PTX ISA 8.7</td><td>CUDA 12.8, driver r570</td><td><code>sm_{100,100}</code>, <code>sm_120</code></td></tr>
<tr><td>PTX ISA 9.0</td><td>CUDA 13.0, driver r580</td><td><code>sm_{100,100f,100a}</code></td></tr>
</tbody></table>"#;

const RELEASE_NOTES: &str = r#"
<table><tr><th>CUDA Toolkit</th><th>Corresponding Driver Branch</th></tr><tr><td>CUDA 13.0</td><td>R580</td></tr></table>
<table><tr><th>CTK Version</th><th colspan="2">Driver Range for Minor Version Compatibility</th></tr>
<tr><td>13.x</td><td>&gt;= 580</td><td>N/A</td></tr></table>
<table><tr><th rowspan="2">CUDA Toolkit</th><th colspan="2">Corresponding Driver Version</th></tr>
<tr><th>Linux x86_64 Driver Version</th><th>Windows x86_64 Driver Version</th></tr>
<tr><td>CUDA 12.8 Update 1</td><td>&gt;=570.124.06</td><td>&gt;=572.61</td></tr>
<tr><td>CUDA 12.8.0 GA</td><td>&gt;= 570.26</td><td>&gt;=570.65</td></tr>
<tr><td>CUDA 12.8.0 RC</td><td>&gt;=570.10</td><td>&gt;=570.11</td></tr>
<tr><td>CUDA 12.6 (12.6.20 general release, and updates)</td><td>&gt;=560.28.03</td><td>N/A</td></tr>
<tr><td>CUDA 12.5.40</td><td>&gt;=555.42.02</td><td>&gt;=555.85</td></tr></table>"#;

const OLD_DATA: &str = r#"row = [
  { cuda = "3.0", ptx_isa = "2.0", branch = 195, targets = ["sm_20"] },
  { cuda = "12.6", ptx_isa = "8.6", branch = 560, windows = "560.76", targets = [] },
  { cuda = "13.0", ptx_isa = "9.0", branch = 580, linux = "580.65.06", targets = ["sm_120"] },
]"#;

const NEW_DATA: &str = r#"row = [
  { cuda = "3.0", ptx_isa = "2.0", branch = 195, targets = ["sm_20"] },
  { cuda = "12.5", ptx_isa = "8.5", branch = 555, linux = "555.42.02", windows = "555.85", targets = ["sm_90", "sm_90a"] },
  { cuda = "12.6", ptx_isa = "8.5", branch = 560, linux = "560.28.03", windows = "560.76", targets = [] },
  { cuda = "12.7", ptx_isa = "8.6", branch = 565, targets = ["sm_100", "sm_100a"] },
  { cuda = "12.8", ptx_isa = "8.7", branch = 570, linux = "570.26", windows = "570.65", targets = ["sm_120"] },
  { cuda = "13.0", ptx_isa = "9.0", branch = 580, linux = "580.65.06", targets = ["sm_100f"] },
]"#;

struct Outcome {
    succeeded: bool,
    printed: String,
    data: String,
}

fn refresh(ptx: &str, notes: &str, data: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("releases.toml");
    fs::write(&file, data).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_xtask"))
        .args(["releases", "--ptx", ptx, "--notes", notes, "--data"])
        .arg(&file)
        .env("NO_PROXY", "127.0.0.1")
        .output()
        .unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    Outcome {
        succeeded: output.status.success(),
        printed,
        data: fs::read_to_string(file).unwrap(),
    }
}

/// A page that is `None` is answered with 404.
fn refresh_over_http(ptx: Option<&str>, notes: &str, data: &str) -> Outcome {
    let server = Server::http("127.0.0.1:0").unwrap();
    let site = format!("http://{}", server.server_addr());
    thread::scope(|scope| {
        scope.spawn(|| {
            for request in server.incoming_requests() {
                let page = if request.url() == "/ptx" {
                    ptx
                } else {
                    Some(notes)
                };
                let status = if page.is_some() { 200 } else { 404 };
                request
                    .respond(
                        Response::from_string(page.unwrap_or_default()).with_status_code(status),
                    )
                    .unwrap();
            }
        });
        let outcome = refresh(&format!("{site}/ptx"), &format!("{site}/notes"), data);
        server.unblock();
        outcome
    })
}

fn assert_updated(outcome: &Outcome) {
    assert!(outcome.succeeded, "{}", outcome.printed);
    assert_eq!(
        outcome.data.parse::<toml::Table>().unwrap(),
        NEW_DATA.parse().unwrap()
    );
}

fn assert_refused(outcome: &Outcome, clue: &str) {
    assert!(
        !outcome.succeeded && outcome.printed.contains(clue),
        "{clue}: {}",
        outcome.printed
    );
    assert_eq!(outcome.data, OLD_DATA);
}

#[test]
fn adds_and_corrects_rows_and_keeps_what_the_pages_lack() {
    let outcome = refresh_over_http(Some(PTX_MANUAL), RELEASE_NOTES, OLD_DATA);
    assert_updated(&outcome);
    assert!(
        outcome
            .printed
            .contains("- Added CUDA 12.7 (PTX 8.6, R565, sm_100, sm_100a)")
    );

    let again = refresh_over_http(Some(PTX_MANUAL), RELEASE_NOTES, &outcome.data);
    assert!(again.printed.contains("up to date"));
    assert_eq!(again.data, outcome.data);
}

#[test]
fn reads_saved_copies_and_the_older_header() {
    let older_notes = RELEASE_NOTES
        .replace(r#"<th rowspan="2">"#, "<th>")
        .replace(
            "<th>Linux x86_64 Driver Version</th><th>",
            "<td></td><td>Linux x86_64 Driver Version</td><th>",
        );
    let folder = tempfile::tempdir().unwrap();
    let [ptx, notes] =
        [("ptx.html", PTX_MANUAL), ("notes.html", &older_notes)].map(|(name, page)| {
            let path = folder.path().join(name);
            fs::write(&path, page).unwrap();
            path.display().to_string()
        });
    assert_updated(&refresh(&ptx, &notes, OLD_DATA));
}

#[test]
fn a_fault_in_the_ptx_manual_stops_the_update() {
    for (good, bad, clue) in [
        ("PTX ISA 8.6", "PTX ISA 8.6 (preview)", "(preview)"),
        (
            "CUDA 12.7, driver r565",
            "CUDA 12.7",
            "\"CUDA 12.7\" is not written like",
        ),
        ("sm_{100,100a}", "sm_{100-103}", "sm_{100-103}"),
        (
            "sm_{100,100a}",
            "sm_{100,100x}",
            "\"100x\" is not an NVIDIA",
        ),
        (
            r#"<td rowspan="2"><p>"#,
            "<td><p>",
            "CUDA 12.6, driver r560",
        ),
        ("<td>PTX ISA 8.6</td>", "", "expected 3 cells"),
        ("Supported Targets", "Targets", "no table has the columns"),
        ("r565", "r465", "does not rise"),
    ] {
        assert_refused(
            &refresh_over_http(
                Some(&PTX_MANUAL.replace(good, bad)),
                RELEASE_NOTES,
                OLD_DATA,
            ),
            clue,
        );
    }
}

#[test]
fn a_fault_in_the_release_notes_stops_the_update() {
    for (good, bad, clue) in [
        ("CUDA 12.8 Update 1", "CUDA 12.8 Beta", "CUDA 12.8 Beta"),
        ("&gt;=572.61", "see below", "see below"),
        ("R580", "R585", "R585 in the notes, but R580"),
        ("CUDA 13.0", "CUDA 13.9", "the notes list CUDA 13.9"),
        (
            "Corresponding Driver Branch",
            "Driver Family",
            "columns that are new",
        ),
        ("CUDA Toolkit", "Release", "no table pairs"),
    ] {
        assert_refused(
            &refresh_over_http(
                Some(PTX_MANUAL),
                &RELEASE_NOTES.replace(good, bad),
                OLD_DATA,
            ),
            clue,
        );
    }
}

#[test]
fn a_missing_page_stops_the_update() {
    assert_refused(&refresh_over_http(None, RELEASE_NOTES, OLD_DATA), "404");
}
