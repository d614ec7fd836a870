//! The servers that share one model's work: which is asked next, and what happens when one fails.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError, Weak, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};

use super::Address;
use super::chat::Request;
use super::client::{Client, Failure};
use super::completion::Completion;
use crate::env;
use crate::options::up_to;
use crate::report::note;
use crate::retry::{LONGEST_PAUSE, Retries, Transient};

const DEFAULT_CONCURRENCY: usize = 8;
/// Seconds between greetings to a server that is down.
const PROBE_PAUSE: f64 = 2.0;
/// How long the start waits for the others, once one has answered.
const STRAGGLERS: Duration = Duration::from_secs(10);

pub struct Fleet {
    clients: Vec<Client>,
    /// The most requests in flight to each.
    concurrency: usize,
    states: Mutex<Vec<State>>,
    changed: Condvar,
    /// What the first to answer called its model.
    served: OnceLock<Option<String>>,
}

#[derive(Clone, Default)]
struct State {
    in_flight: usize,
    /// Whether it has answered a request sent since its last failure. `None` at first.
    is_up: Option<bool>,
    failures: usize,
}

/// One request's standing with one server.
#[derive(Clone)]
struct Tries {
    retries: Retries,
    /// `None` once it is given up.
    next: Option<Instant>,
}

impl Fleet {
    pub fn from_env(address: &Address) -> Result<Arc<Self>> {
        let parse = |text: &str| up_to(256)(text).ok();
        let limit =
            env::parsed("HOPSCOTCH_API_CONCURRENCY", parse, "a whole number from 1 to 256")?;
        Ok(Arc::new(Self {
            clients: address.bases.iter().map(Client::from_env).collect::<Result<_>>()?,
            concurrency: limit.unwrap_or(DEFAULT_CONCURRENCY),
            states: Mutex::new(vec![State::default(); address.bases.len()]),
            changed: Condvar::new(),
            served: OnceLock::new(),
        }))
    }

    /// How many requests can be in flight.
    pub fn capacity(&self) -> usize {
        self.concurrency * self.clients.len()
    }

    /// Sends `greeting` to each, and gives the model's name. One that is down may join later.
    pub fn greet(self: &Arc<Self>, greeting: &Request) -> Result<Option<String>> {
        let (sender, replies) = mpsc::channel();
        for place in (0..self.clients.len()).filter(|_| self.is_shared()) {
            let (fleet, greeting, first) = (Arc::downgrade(self), greeting.clone(), sender.clone());
            std::thread::Builder::new().spawn(move || watch(&fleet, place, &greeting, first))?;
        }
        drop(sender);
        let next = || match self.served.get() {
            Some(_) => replies.recv_timeout(STRAGGLERS).ok(),
            None => replies.recv().ok(),
        };
        while let Some(failure) = next() {
            match failure {
                Some(Failure::Rejected(rejected)) => return Err(rejected.into()),
                Some(Failure::Final(problem)) => bail!(problem),
                _ => {}
            }
        }
        if self.served.get().is_none() {
            self.complete(greeting, || true).transpose()?;
        }
        Ok(self.served.get().cloned().flatten())
    }

    /// `None` if the reply stopped being wanted before it was settled.
    pub fn complete(
        &self,
        request: &Request,
        is_wanted: impl Fn() -> bool,
    ) -> Option<Result<Completion>> {
        let fresh = Tries { retries: Retries::default(), next: Some(Instant::now()) };
        let mut tries = vec![fresh; self.clients.len()];
        loop {
            let place = self.take(&tries);
            let result = is_wanted().then(|| self.ask(place, request));
            self.states()[place].in_flight -= 1;
            self.changed.notify_all();
            let (problem, pause) = match result? {
                Ok(completion) => return Some(Ok(completion)),
                Err(Failure::Rejected(rejected)) => return Some(Err(rejected.into())),
                Err(Failure::Final(problem)) => (problem, None),
                Err(Failure::Transient(failure)) => {
                    let pause = failure.pause(&mut tries[place].retries);
                    (failure.problem, pause)
                }
            };
            tries[place].next = pause.map(|pause| Instant::now() + Duration::from_secs_f64(pause));
            match (self.is_shared(), pause) {
                (false, Some(pause)) => note(format_args!("Trying again in {pause} s: {problem}")),
                (false, None) => return Some(Err(anyhow!(problem))),
                (true, _) if tries.iter().all(|own| own.next.is_none()) => {
                    return Some(Err(anyhow!("every server has failed. The last: {problem}")));
                }
                (true, _) => {}
            }
        }
    }

    /// Asks one server once, and notes whether it is up.
    fn ask(&self, place: usize, request: &Request) -> Result<Completion, Failure> {
        let (client, failures) = (&self.clients[place], self.states()[place].failures);
        let result = client.complete(request).and_then(|it| self.check_model(client, request, it));
        let problem = match &result {
            Err(Failure::Transient(Transient { problem, .. }) | Failure::Final(problem)) => {
                Some(problem)
            }
            _ => None,
        };
        let was_down = {
            let state = &mut self.states()[place];
            // A reply that was on its way when the server failed does not show that it is back.
            if problem.is_none() && state.failures != failures {
                return result;
            }
            state.failures += usize::from(problem.is_some());
            state.is_up.replace(problem.is_none()) == Some(false)
        };
        match problem {
            _ if !self.is_shared() => {}
            Some(problem) if !was_down => {
                note(format_args!("A server is passed over for now: {problem}"))
            }
            None if was_down => note(format_args!("{} answers again.", client.url())),
            _ => {}
        }
        result
    }

    fn check_model(
        &self,
        client: &Client,
        request: &Request,
        completion: Completion,
    ) -> Result<Completion, Failure> {
        // llama-server may give its file's whole path.
        let own = completion.model.as_deref().and_then(|name| name.rsplit(['/', '\\']).next());
        let first = self.served.get_or_init(|| own.map(String::from)).as_deref();
        if own == first || !self.is_shared() || request.names_model() {
            return Ok(completion);
        }
        let [own, first] = [own, first].map(|name| name.unwrap_or("an unnamed model"));
        Err(Failure::Final(format!(
            "{} serves {own} and another serves {first}; if those are one model, name it, as in \
             URL,URL#NAME",
            client.url()
        )))
    }

    /// Waits until a server may be tried and has room, and takes the idlest. One that is down may
    /// hang, so it is taken only when no other is left.
    fn take(&self, tries: &[Tries]) -> usize {
        let mut states = self.states();
        loop {
            let left = || (0..tries.len()).filter(|&place| tries[place].next.is_some());
            let is_up = |place: usize| states[place].is_up == Some(true);
            let (any_is_up, now) = (left().any(is_up), Some(Instant::now()));
            let open = left().filter(|&place| {
                is_up(place) == any_is_up
                    && tries[place].next <= now
                    && states[place].in_flight < self.concurrency
            });
            if let Some(place) = open.min_by_key(|&place| states[place].in_flight) {
                states[place].in_flight += 1;
                return place;
            }
            let woken = self.changed.wait_timeout(states, Duration::from_millis(50));
            states = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    fn is_shared(&self) -> bool {
        self.clients.len() > 1
    }

    fn states(&self) -> MutexGuard<'_, Vec<State>> {
        self.states.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Greets one server whenever it is not up, until the fleet is dropped. `first` hears how it began.
fn watch(
    fleet: &Weak<Fleet>,
    place: usize,
    greeting: &Request,
    first: mpsc::Sender<Option<Failure>>,
) {
    let mut first = Some(first);
    while let Some(fleet) = fleet.upgrade() {
        let is_up = fleet.states()[place].is_up == Some(true);
        let failure = if is_up { None } else { fleet.ask(place, greeting).err() };
        let pause = match failure {
            Some(Failure::Transient(Transient { asked: Some(asked), .. })) => {
                asked.clamp(PROBE_PAUSE, LONGEST_PAUSE)
            }
            _ => PROBE_PAUSE,
        };
        if let Some(first) = first.take() {
            _ = first.send(failure);
        }
        drop(fleet);
        std::thread::sleep(Duration::from_secs_f64(pause));
    }
}
