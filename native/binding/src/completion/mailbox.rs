//! Events that wait for JavaScript, and the decision when to wake it.

use std::collections::VecDeque;
use std::sync::Mutex;

use nexus_core::pool::{Event, lock};

/// A batch ends once its results pass this size, since copying them into V8 holds the event loop.
const BATCH_BYTES: usize = 4 * 1024 * 1024;
/// A batch takes this many events of listeners, after the results. So work that has begun finishes
/// first, and a crowd of new requests does not all hold files and memory at once.
const BATCH_LISTENER_EVENTS: usize = 32;
/// The room for events that an idle mailbox keeps.
const IDLE_CAPACITY: usize = 1024;

#[derive(Default)]
pub struct Mailbox(Mutex<State>);

#[derive(Default)]
struct State {
    events: VecDeque<Event>,
    listener_events: VecDeque<Event>,
    /// JavaScript has been woken and will come back until it finds no event.
    draining: bool,
}

impl Mailbox {
    /// Adds an event, and tells whether the caller has to wake JavaScript.
    pub fn post(&self, event: Event) -> bool {
        let mut state = lock(&self.0);
        let is_listeners = matches!(event, Event::Listener { .. });
        if is_listeners { &mut state.listener_events } else { &mut state.events }.push_back(event);
        !std::mem::replace(&mut state.draining, true)
    }

    /// Takes the oldest events, `most` at most.
    pub fn take(&self, most: usize) -> Vec<Event> {
        let state = &mut *lock(&self.0);
        if state.events.is_empty() && state.listener_events.is_empty() {
            state.draining = false;
            state.events.shrink_to(IDLE_CAPACITY);
            state.listener_events.shrink_to(IDLE_CAPACITY);
        }
        let admitted = state.listener_events.len().min(BATCH_LISTENER_EVENTS).min(most);
        let mut bytes = 0;
        let fits = |event: &&Event| {
            let room = bytes < BATCH_BYTES;
            if let Event::Finished { result: Ok(value), .. } = event {
                bytes += value.size();
            }
            room
        };
        let count = state.events.iter().take(most - admitted).take_while(fits).count();
        state.events.drain(..count).chain(state.listener_events.drain(..admitted)).collect()
    }
}
