//! The text of an OBJ file, where ufbx leaves something to be done.

use std::borrow::Cow;

use super::Result;

/// Of an OBJ, an MTL or an FBX file, without a byte order mark.
pub(super) fn text(bytes: &[u8]) -> Result<&[u8]> {
    match bytes {
        [] => Err("it is empty".into()),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Err("it is UTF-16 text; save it as UTF-8".into()),
        _ => Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)),
    }
}

/// ufbx takes no carriage return alone for the end of a line.
pub(super) fn with_line_feeds(text: &[u8]) -> Cow<'_, [u8]> {
    match text.trim_ascii_end().contains(&b'\n') {
        true => text.into(),
        false => text.iter().map(|&it| if it == b'\r' { b'\n' } else { it }).collect(),
    }
}

/// What follows a keyword on the lines that start with it, each once.
pub(super) fn names(text: &[u8], keyword: &str) -> Vec<String> {
    let lines = text.split(|&it| it == b'\n').filter_map(|it| it.trim_ascii().strip_prefix(keyword.as_bytes()));
    let mut names: Vec<String> = lines.map(|it| String::from_utf8_lossy(it.trim_ascii()).into()).collect();
    names.sort();
    names.dedup();
    names
}

/// Names the first line with a bad number or a vertex that is not there. ufbx says nothing of the one, and clamps the other.
pub(super) fn check_lines(obj: &[u8]) -> Result<()> {
    let (text, mut so_far) = (String::from_utf8_lossy(obj), 0);
    let count = text.lines().filter(|it| it.split_whitespace().next() == Some("v")).count() as i64;
    for (number, line) in (1u64..).zip(text.lines()) {
        let mut words = line.split_whitespace().take_while(|it| !it.starts_with(['#', '\\']));
        let keyword = words.next().unwrap_or_default();
        so_far += i64::from(keyword == "v");
        let is_vertex = |word: &&str| {
            let index = word.split('/').next().and_then(|it| it.parse::<i64>().ok());
            index.is_some_and(|it| it != 0 && (-so_far..=count).contains(&it))
        };
        let fault = match keyword {
            "v" | "vn" | "vt" => words.find(|it| it.parse::<f64>().is_err()).map(|it| (it, "a number".into())),
            "f" | "l" | "p" => words.find(|it| !is_vertex(it)).map(|it| (it, format!("one of its {count} vertices"))),
            _ => None,
        };
        if let Some((word, wanted)) = fault {
            return Err(format!("it is not valid OBJ: on line {number}, {word:.40?} is not {wanted}"));
        }
    }
    Ok(())
}
