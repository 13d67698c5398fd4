//! Numbers flags, switches and counters, so that each is declared beside its feature and no file lists them all.
//!
//! | A line | In GLSL | In Rust |
//! | --- | --- | --- |
//! | `FLAG(NAME);` | A `uint` with one bit | The same `u32` |
//! | `SWITCH(NAME);` | A `bool`: whether one bit is among `switches_on` | That bit, in the high half of a `u64` |
//! | `COUNTER(NAME);` | An index | The same `usize`. `COUNTERS` is how many there are |

use crate::Result;

/// Rewrites those lines in the (path, text) pairs, and returns their Rust side.
pub(crate) fn number(sources: &mut [(String, String)]) -> Result<String> {
    let (mut rust, [mut flags, mut switches, mut counters]) = (String::new(), [0u32..32, 0..32, 0..u32::MAX]);
    for (file, text) in sources {
        let mut numbered = String::new();
        for line in text.lines() {
            let full = |what: &str| format!("{file}: {line} is past the limit of 32 {what}");
            numbered += &match line.strip_suffix(");").and_then(|it| it.split_once('(')) {
                Some(("FLAG", name)) => {
                    let bit = 1u32 << flags.next().ok_or_else(|| full("flags"))?;
                    rust += "#[allow(dead_code, reason = \"only GLSL may set it\")]\n";
                    rust += &format!("pub(crate) const {name}: u32 = {bit:#x};\n");
                    format!("const uint {name} = {bit:#x}u;\n")
                }
                Some(("SWITCH", name)) => {
                    let bit = 1u32 << switches.next().ok_or_else(|| full("switches"))?;
                    rust += &format!("pub(crate) const {name}: u64 = {bit:#x} << 32;\n");
                    format!("#define {name} (switches_on({bit:#x}u) != 0u)\n")
                }
                Some(("COUNTER", name)) if let Some(index) = counters.next() => {
                    rust += &format!("pub(crate) const {name}: usize = {index};\n");
                    format!("const uint {name} = {index}u;\n")
                }
                _ => format!("{line}\n"),
            };
        }
        *text = numbered;
    }
    Ok(rust + &format!("pub(crate) const COUNTERS: usize = {};\n", counters.start))
}

#[cfg(test)]
mod tests {
    use super::number;

    #[test]
    fn numbers_run_on_from_file_to_file_and_never_share_a_bit() {
        let mut files =
            [("a", "FLAG(A);\r\nSWITCH(B);"), ("b", "COUNTER(C);\nFLAG(D);")].map(|it| (it.0.into(), it.1.into()));
        assert!(number(&mut files).unwrap().contains("const B: u64 = 0x1 << 32;"));
        assert_eq!(files[1].1, "const uint C = 0u;\nconst uint D = 0x2u;\n");
        let why = number(&mut [("full.glsl".into(), "SWITCH(X);\n".repeat(33))]).unwrap_err();
        assert_eq!(why.to_string(), "full.glsl: SWITCH(X); is past the limit of 32 switches");
    }
}
