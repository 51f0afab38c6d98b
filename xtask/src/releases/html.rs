//! The tables of a page as grids of text.
//!
//! Tables are told apart by their column titles, which have outlived the anchors and table numbers.

use anyhow::{Context, Result, ensure};
use regex::{Captures, Regex};
use scraper::{ElementRef, Html};

/// HTML's own limit on `colspan`.
const MAX_SPAN: usize = 1000;

pub struct Table {
    /// For each column, the text of all its header rows.
    titles: Vec<String>,
    /// A cell that spans rows or columns is repeated in each.
    rows: Vec<Vec<String>>,
}

impl Table {
    /// The first column whose title contains `words`.
    pub fn column(&self, words: &str) -> Option<usize> {
        self.titles
            .iter()
            .position(|title| title.to_lowercase().contains(&words.to_lowercase()))
    }

    /// Reads every row, or fails with the first one that it cannot.
    pub fn read_rows<T>(&self, read: impl Fn(&[String]) -> Result<T>) -> Result<Vec<T>> {
        ensure!(
            !self.rows.is_empty(),
            "the table {:?} has no rows",
            self.titles
        );
        let read_whole = |row: &[String]| {
            ensure!(
                row.len() == self.titles.len(),
                "expected {} cells",
                self.titles.len()
            );
            read(row)
        };
        self.rows
            .iter()
            .map(|row| read_whole(row).with_context(|| format!("in the row {row:?}")))
            .collect()
    }
}

/// Matches the whole of a cell, so that nothing in it goes unread.
pub fn parse_cell<'a>(cell: &'a str, pattern: &str, example: &str) -> Result<Captures<'a>> {
    let regex = Regex::new(&format!("(?i)^(?:{pattern})$"))?;
    regex
        .captures(cell)
        .with_context(|| format!("{cell:?} is not written like {example:?}"))
}

pub fn tables(page: &str) -> Vec<Table> {
    let page = Html::parse_document(page);
    page.root_element()
        .descendent_elements()
        .filter(|element| is(element, "table"))
        .map(table)
        .collect()
}

fn is(element: &ElementRef, tag: &str) -> bool {
    element.value().name() == tag
}

fn table(element: ElementRef) -> Table {
    let grandchildren = element
        .child_elements()
        .flat_map(|group| group.child_elements());
    let row_elements: Vec<_> = grandchildren.filter(|row| is(row, "tr")).collect();
    let mut rows = grid(&row_elements);

    // The release notes put "Linux" and "Windows" in a second header row, made of plain cells in some editions.
    let is_header = |(row, cells): &(&ElementRef, &Vec<String>)| {
        row.child_elements().all(|cell| is(&cell, "th"))
            || cells.iter().any(|cell| cell.starts_with("Linux x86"))
    };
    let header_count = row_elements.iter().zip(&rows).take_while(is_header).count();
    let mut titles = Vec::new();
    for header in rows.drain(..header_count) {
        titles.resize(titles.len().max(header.len()), String::new());
        for (title, text) in titles.iter_mut().zip(header) {
            *title = format!("{title} {text}").trim().to_owned();
        }
    }
    Table { titles, rows }
}

fn grid(rows: &[ElementRef]) -> Vec<Vec<String>> {
    let mut grid: Vec<Vec<Option<String>>> = vec![Vec::new(); rows.len()];
    for (top, row) in rows.iter().enumerate() {
        for cell in row.child_elements() {
            let span = |name| {
                cell.attr(name)
                    .and_then(|n| n.parse().ok())
                    .unwrap_or(1)
                    .clamp(1, MAX_SPAN)
            };
            let text = cell
                .text()
                .collect::<String>()
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ");
            let left = grid[top]
                .iter()
                .position(Option::is_none)
                .unwrap_or(grid[top].len());
            let right = left + span("colspan");
            for covered in grid[top..].iter_mut().take(span("rowspan")) {
                covered.resize(covered.len().max(right), None);
                covered[left..right].fill(Some(text.clone()));
            }
        }
    }
    grid.into_iter()
        .map(|row| row.into_iter().map(Option::unwrap_or_default).collect())
        .collect()
}
