//! `scoria doctor`.

mod checks;
mod self_test;

use std::io::Write;

use scoria::AdapterInfo;

use crate::Result;

pub(crate) fn doctor(wanted: Option<&str>, self_test: bool) -> Result {
    let devices = scoria::devices()?;
    let chosen = AdapterInfo::choose(&devices, wanted);
    let mut out = std::io::stdout().lock();
    for (index, device) in devices.iter().enumerate() {
        let verdict = match device.missing.as_slice() {
            [] if chosen.as_ref().is_ok_and(|&chosen| chosen == index) => "would be used".to_owned(),
            [] => "qualifies".to_owned(),
            missing => format!("lacks {}", missing.join(", ")),
        };
        writeln!(
            out,
            "{index}: {}\n   {}, Vulkan {}, {}\n   {verdict}",
            device.name, device.kind, device.api_version, device.driver
        )?;
    }
    chosen?;
    if self_test { self_test::run(wanted, &mut out) } else { Ok(()) }
}
