//! Moving chunks through the parts of a pipeline.

use std::sync::{Arc, OnceLock};

use futures_util::future::{BoxFuture, FutureExt, join_all};
use tokio::sync::mpsc::{Receiver, Sender, channel};

use super::{Branch, BufferPool, Chunk, Context, Next, Pipeline, Sink, Source};
use crate::error::{Error, Kind, Result};
use crate::filter::Stage;
use crate::value::{Value, record};

/// The chunks that may wait between two parts.
const BACKLOG: usize = 2;

/// A channel that closes without `End` was stopped or aborted.
#[derive(Clone)]
enum Message {
    Data(Chunk),
    End,
}

/// How a run went.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Whether the source ended, so that the filters are finished.
    pub ended: bool,
    /// The bytes read.
    pub bytes: u64,
}

impl From<Summary> for Value {
    fn from(summary: Summary) -> Self {
        record! { ended: summary.ended, bytes: summary.bytes }
    }
}

type Part<'a> = BoxFuture<'a, Result<()>>;

/// Runs until every part is at rest, even after a failure, and gives the first failure.
pub async fn run(
    pipeline: Pipeline,
    context: &Context,
    progress: impl FnMut(u64) + Send,
) -> Result<Summary> {
    let mut summary = Summary::default();
    let mut parts = Vec::new();
    // Built from the sinks backwards, since each part needs the senders of those after it.
    let branches = pipeline.branches.into_iter().flat_map(|Branch { stages, sink }| {
        let (sender, input) = channel(BACKLOG);
        parts.push(write(sink, input, context).boxed());
        prepend(stages, Senders(vec![sender]), &mut parts, context).0
    });
    let fork = Senders(branches.collect());
    let senders = prepend(pipeline.stages, fork, &mut parts, context);
    parts.push(read(pipeline.source, senders, context, &mut summary, progress).boxed());

    let failure = OnceLock::new();
    let fail = |error| {
        failure.get_or_init(|| error);
        context.abort.cancel();
    };
    join_all(parts.into_iter().map(|part| part.map(|outcome| outcome.unwrap_or_else(fail)))).await;
    failure.into_inner().map_or(Ok(summary), Err)
}

/// The inputs of the next parts.
struct Senders(Vec<Sender<Message>>);

impl Senders {
    async fn send(&self, message: Message) -> Result<()> {
        for sender in &self.0 {
            // A part leaves early only on a failure, which is recorded before this one.
            sender.send(message.clone()).await.map_err(|_| aborted())?;
        }
        Ok(())
    }

    async fn send_bytes(&self, bytes: Chunk) -> Result<()> {
        if bytes.is_empty() { Ok(()) } else { self.send(Message::Data(bytes)).await }
    }
}

fn aborted() -> Error {
    Error::new(Kind::Cancelled, "The pipeline was aborted")
}

fn check(context: &Context) -> Result<()> {
    if context.abort.is_cancelled() { Err(aborted()) } else { Ok(()) }
}

fn prepend<'a>(
    stages: Vec<Arc<Stage>>,
    senders: Senders,
    parts: &mut Vec<Part<'a>>,
    context: &'a Context,
) -> Senders {
    stages.into_iter().rfold(senders, |senders, stage| {
        let (sender, input) = channel(BACKLOG);
        parts.push(convert(stage, input, senders, context).boxed());
        Senders(vec![sender])
    })
}

async fn read(
    mut source: Box<dyn Source>,
    senders: Senders,
    context: &Context,
    summary: &mut Summary,
    mut progress: impl FnMut(u64),
) -> Result<()> {
    while !context.stop.is_cancelled() {
        match source.read(context).await? {
            Next::Chunk(bytes) => {
                summary.bytes += bytes.len() as u64;
                senders.send_bytes(bytes).await?;
                progress(summary.bytes);
            }
            Next::End => {
                summary.ended = true;
                return senders.send(Message::End).await;
            }
            Next::Stopped => break,
        }
    }
    check(context)
}

async fn convert(
    stage: Arc<Stage>,
    mut input: Receiver<Message>,
    senders: Senders,
    context: &Context,
) -> Result<()> {
    let mut buffers = BufferPool::default();
    while let Some(message) = input.recv().await {
        let Message::Data(chunk) = message else {
            let (_, tail) = work(context, Vec::new(), move |tail| stage.finish(tail)).await?;
            senders.send_bytes(Arc::new(tail)).await?;
            return senders.send(Message::End).await;
        };
        let mut start = 0;
        while start < chunk.len() {
            let (stage, chunk) = (Arc::clone(&stage), Arc::clone(&chunk));
            let step = move |output: &mut Vec<u8>| stage.step(&chunk[start..], output);
            let (taken, output) = work(context, buffers.take(), step).await?;
            start += taken;
            senders.send_bytes(buffers.share(output)).await?;
        }
    }
    Ok(())
}

/// Runs a filter's call on the CPU pool, and gives its result and its output.
async fn work<T: Send + 'static>(
    context: &Context,
    mut output: Vec<u8>,
    call: impl FnOnce(&mut Vec<u8>) -> Result<T> + Send + 'static,
) -> Result<(T, Vec<u8>)> {
    check(context)?;
    let job = move || {
        output.clear();
        call(&mut output).map(|result| (result, output))
    };
    // On an abort the job is left to end by itself: the pool may be busy for long, and a filter
    // whose stream has failed is not used again.
    context.abort.run_until_cancelled(context.pool.run(job)).await.ok_or_else(aborted)?
}

async fn write(
    mut sink: Box<dyn Sink>,
    mut input: Receiver<Message>,
    context: &Context,
) -> Result<()> {
    while let Some(message) = input.recv().await {
        check(context)?;
        match message {
            Message::Data(chunk) => sink.write(chunk, context).await?,
            Message::End => return sink.end(context).await,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;
    use crate::pool::{Pool, Settings};

    /// Gives `"a"` this many times.
    struct Letters(usize);

    impl Source for Letters {
        fn read<'a>(&'a mut self, _: &'a Context) -> BoxFuture<'a, Result<Next>> {
            let left = self.0.checked_sub(1).inspect(|&left| self.0 = left);
            async move { Ok(left.map_or(Next::End, |_| Next::Chunk(Arc::new(b"a".to_vec())))) }
                .boxed()
        }
    }

    /// Notes what comes, with `"."` for the end, and calls a hook after each chunk.
    struct Notes(Arc<Mutex<Vec<u8>>>, fn(&Context) -> Result<()>);

    impl Sink for Notes {
        fn write<'a>(&'a mut self, chunk: Chunk, context: &'a Context) -> Part<'a> {
            self.0.lock().unwrap().extend(chunk.iter());
            std::future::ready(self.1(context)).boxed()
        }

        fn end<'a>(&'a mut self, context: &'a Context) -> Part<'a> {
            self.write(Arc::new(b".".to_vec()), context)
        }
    }

    /// Sends letters to a plain sink with the hook, and to one that gets them as base64.
    fn fork(count: usize, hook: fn(&Context) -> Result<()>) -> (Result<Summary>, [String; 2]) {
        let base64 = Arc::new(crate::filter::Spec::base64().open().unwrap());
        let notes: [Arc<Mutex<Vec<u8>>>; 2] = Default::default();
        let branches = vec![
            Branch { stages: vec![], sink: Box::new(Notes(notes[0].clone(), hook)) },
            Branch { stages: vec![base64], sink: Box::new(Notes(notes[1].clone(), |_| Ok(()))) },
        ];
        let pipeline = Pipeline { source: Box::new(Letters(count)), stages: vec![], branches };
        let context = Context::new(Pool::shared(Settings { threads: 1, niceness: 5 }).unwrap(), 0);
        let summary = super::super::runtime().unwrap().block_on(run(pipeline, &context, drop));
        (summary, notes.map(|bytes| String::from_utf8(bytes.lock().unwrap().clone()).unwrap()))
    }

    #[test]
    fn every_branch_gets_its_tail_and_then_the_end() {
        let (summary, notes) = fork(4, |_| Ok(()));
        assert_eq!(summary, Ok(Summary { ended: true, bytes: 4 }));
        assert_eq!(notes, ["aaaa.", "YWFhYQ==."]);
    }

    #[test]
    fn a_stop_writes_all_that_was_read_and_ends_nothing() {
        let (summary, notes) = fork(usize::MAX, |context| {
            context.stop.cancel();
            Ok(())
        });
        let Summary { ended, bytes } = summary.unwrap();
        assert!(!ended);
        assert_eq!(notes, ["a".repeat(bytes as usize), "YWFh".repeat(bytes as usize / 3)]);
    }

    #[test]
    fn a_failing_sink_stops_the_rest_with_its_own_error() {
        let (summary, notes) = fork(usize::MAX, |_| Err(Error::new(Kind::TooLarge, "full")));
        assert_eq!(summary.unwrap_err().message, "full");
        assert!(!notes[1].contains('.'));
    }
}
