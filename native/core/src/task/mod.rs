//! The built-in tasks.

mod filter;
mod hash;
mod image;
mod probe;
mod qr;

use serde::Deserialize;

use crate::cancel::Cancel;
use crate::error::Result;
use crate::value::Value;

/// A task with its arguments.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Task(Kind);

/// Every task, under the name by which JavaScript finds it.
#[derive(Deserialize)]
enum Kind {
    #[serde(rename = "filter.digest")]
    FilterDigest(filter::StageArgs),
    #[serde(rename = "filter.discard")]
    FilterDiscard(filter::StageArgs),
    #[serde(rename = "filter.feed")]
    FilterFeed(filter::FeedArgs),
    #[serde(rename = "filter.finish")]
    FilterFinish(filter::StageArgs),
    #[serde(rename = "filter.flush")]
    FilterFlush(filter::StageArgs),
    #[serde(rename = "filter.once")]
    FilterOnce(filter::OnceArgs),
    #[serde(rename = "filter.open")]
    FilterOpen(crate::filter::Spec),
    #[serde(rename = "hash")]
    Hash(hash::HashArgs),
    #[serde(rename = "image.metadata")]
    ImageMetadata(image::MetadataArgs),
    #[serde(rename = "image.resize")]
    ImageResize(image::ResizeArgs),
    #[serde(rename = "probe.echo")]
    ProbeEcho(probe::EchoArgs),
    #[serde(rename = "probe.panic")]
    ProbePanic,
    #[serde(rename = "probe.spin")]
    ProbeSpin(probe::SpinArgs),
    #[serde(rename = "qr.check")]
    QrCheck(qr::RenderArgs),
    #[serde(rename = "qr.create")]
    QrCreate(qr::ContentArgs),
    #[serde(rename = "qr.render")]
    QrRender(qr::RenderArgs),
}

impl Task {
    /// Does the work. A task that can take long polls `cancel`.
    pub fn run(self, cancel: &Cancel) -> Result<Value> {
        match self.0 {
            Kind::FilterDigest(args) => Ok(filter::digest(args)),
            Kind::FilterDiscard(args) => Ok(filter::discard(args)),
            Kind::FilterFeed(args) => filter::feed(args, cancel),
            Kind::FilterFinish(args) => filter::finish(args),
            Kind::FilterFlush(args) => filter::flush(args),
            Kind::FilterOnce(args) => filter::once(args, cancel),
            Kind::FilterOpen(spec) => filter::open(spec),
            Kind::Hash(args) => hash::hash(args, cancel),
            Kind::ImageMetadata(args) => image::metadata(args),
            Kind::ImageResize(args) => image::resize(args, cancel),
            Kind::ProbeEcho(args) => Ok(probe::echo(args)),
            Kind::ProbePanic => panic!("asked to panic"),
            Kind::ProbeSpin(args) => probe::spin(args, cancel),
            Kind::QrCheck(args) => qr::check(args),
            Kind::QrCreate(args) => qr::create(args),
            Kind::QrRender(args) => qr::render(args, cancel),
        }
    }
}
