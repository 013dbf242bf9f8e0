//! The `--record` flag of `toolshape proxy`.

use std::path::PathBuf;

use anyhow::Context;
use toolshape::{ShapeLayer, measure::Recorder};

#[derive(clap::Args)]
#[group(id = "recording")]
pub(super) struct Args {
    /// Add the tools' definitions, arguments and whole results to this file, for `report` and `tune`
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

/// Writes out what is still queued when it is dropped.
pub(super) type Guard = Option<Recorder>;

impl Args {
    pub(super) fn attach(&self, layer: ShapeLayer) -> anyhow::Result<(ShapeLayer, Guard)> {
        let Some(path) = &self.record else { return Ok((layer, None)) };
        let recorder = Recorder::append(path).with_context(|| format!("cannot record to {}", path.display()))?;
        Ok((layer.usage(|usage| usage.record(&recorder)), Some(recorder)))
    }
}
