//! The channel from any thread back to one JavaScript environment. The README beside this file
//! gives the reasoning.

mod mailbox;
mod waker;

use std::sync::Arc;

use napi::bindgen_prelude::{Array, Function};
use napi::{Env, Result};
use nexus_core::pool::Event;

use self::mailbox::Mailbox;
use self::waker::Waker;
use crate::results;

/// The numbers written for each event: `id, state, waited, ran`.
const ROW: usize = 4;
const STARTED: f64 = 0.0;
const SUCCEEDED: f64 = 1.0;
const FAILED: f64 = 2.0;
const PROGRESSED: f64 = 3.0;

pub struct Channel {
    mailbox: Mailbox,
    waker: Arc<Waker>,
}

impl Channel {
    pub fn open(env: &Env, wake: &Function<(), ()>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self { mailbox: Mailbox::default(), waker: Waker::new(env, wake)? }))
    }

    /// Posts an event. It never waits for JavaScript.
    pub fn send(&self, event: Event) {
        if self.mailbox.post(event) {
            self.waker.wake();
        }
    }

    /// Takes a batch of events. Writes a row of numbers for each, and gives their values.
    ///
    /// After a wake-up the caller must drain until a batch is empty: only that arms the next one.
    pub fn drain<'env>(&self, env: &'env Env, rows: &mut [f64]) -> Result<Array<'env>> {
        let events = self.mailbox.take(rows.len() / ROW);
        let mut values = env.create_array(events.len() as u32)?;
        for (index, (event, row)) in events.into_iter().zip(rows.chunks_exact_mut(ROW)).enumerate()
        {
            let (id, result, times) = match event {
                Event::Started { id } => {
                    row.copy_from_slice(&[id as f64, STARTED, 0.0, 0.0]);
                    continue;
                }
                Event::Progress { id, bytes } => {
                    row.copy_from_slice(&[id as f64, PROGRESSED, 0.0, 0.0]);
                    values.set(index as u32, bytes as f64)?;
                    continue;
                }
                Event::Listener { id, result } => (id, result, Default::default()),
                Event::Finished { id, result, waited, ran } => (id, result, [waited, ran]),
            };
            let (succeeded, value) = results::outcome(env, result)?;
            let state = if succeeded { SUCCEEDED } else { FAILED };
            let [waited, ran] = times.map(results::milliseconds);
            row.copy_from_slice(&[id as f64, state, waited, ran]);
            values.set(index as u32, value)?;
        }
        Ok(values)
    }

    pub fn keep_alive(&self, env: &Env, alive: bool) -> Result<()> {
        self.waker.keep_alive(env, alive)
    }
}
