//! `--spans`.

use std::fs::File;
use std::path::Path;

use tracing_chrome::{ChromeLayerBuilder, FlushGuard};
use tracing_subscriber::layer::SubscriberExt;

use crate::Result;

/// The file is whole once the guard has been dropped.
pub(crate) fn record(path: &Path) -> Result<FlushGuard> {
    let file = File::create(path).map_err(|why| format!("{}: {why}", path.display()))?;
    let (layer, flush) = ChromeLayerBuilder::new().writer(file).include_args(true).include_locations(false).build();
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer))?;
    Ok(flush)
}
