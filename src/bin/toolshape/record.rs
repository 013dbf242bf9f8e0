//! The `--record` flag of `toolshape proxy`.

use toolshape::ShapeLayer;

#[derive(clap::Args)]
#[group(id = "recording")]
pub(crate) struct Args {}

/// Writes out what is still queued when it is dropped.
pub(crate) struct Guard;

impl Args {
    pub(crate) fn attach(&self, layer: ShapeLayer) -> anyhow::Result<(ShapeLayer, Guard)> {
        Ok((layer, Guard))
    }
}
