//! Who holds which page of the KV cache, and which full pages can be shared.
//!
//! A full page is known by its adapter, its tokens and the page before it. Pages that nobody
//! holds stay known until their room is needed, so a later prompt finds its prefix computed.

use std::collections::{BTreeMap, HashMap};

use super::AdapterId;
use crate::batch::PAGE;

/// Names a run of full pages from the start of a sequence. Never reused, unlike a page's number.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Prefix(u64);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    adapter: Option<AdapterId>,
    before: Prefix,
    tokens: [u32; PAGE],
}

#[derive(Clone, Default)]
struct Page {
    holders: usize,
    key: Option<Key>,
    released_at: u64,
}

/// One sequence's pages, in order.
#[derive(Default)]
pub(super) struct PageList {
    pub pages: Vec<u32>,
    /// How many of them are full and known, and their name.
    known: usize,
    prefix: Prefix,
}

impl PageList {
    fn next_key(&self, adapter: Option<AdapterId>, tokens: &[u32]) -> Option<Key> {
        let tokens = *tokens.get(self.known * PAGE..)?.first_chunk()?;
        Some(Key { adapter, before: self.prefix, tokens })
    }
}

#[derive(Default)]
pub(super) struct PagePool {
    pages: Vec<Page>,
    blank: Vec<u32>,
    known: HashMap<Key, (u32, Prefix)>,
    /// Known pages that nobody holds, oldest first.
    idle: BTreeMap<u64, u32>,
    clock: u64,
}

impl PagePool {
    pub fn new(count: usize) -> Self {
        let blank = (0..count as u32).rev().collect();
        Self { pages: vec![Page::default(); count], blank, ..Self::default() }
    }

    /// Pages that nobody holds.
    pub fn available(&self) -> usize {
        self.blank.len() + self.idle.len()
    }

    /// Extends `list` with the pages of `tokens` that are already computed, if it ends on a full
    /// page. Returns how many tokens that added.
    pub fn adopt(
        &mut self,
        list: &mut PageList,
        adapter: Option<AdapterId>,
        tokens: &[u32],
    ) -> usize {
        let before = list.pages.len();
        while list.known == list.pages.len()
            && let Some(key) = list.next_key(adapter, tokens)
            && let Some(&(number, prefix)) = self.known.get(&key)
        {
            let page = &mut self.pages[number as usize];
            if page.holders == 0 {
                self.idle.remove(&page.released_at);
            }
            page.holders += 1;
            list.pages.push(number);
            (list.known, list.prefix) = (list.known + 1, prefix);
        }
        (list.pages.len() - before) * PAGE
    }

    /// Gives `list` room for `tokens`, which the next step computes, and makes the full pages known.
    /// Others can adopt them in that same step, since each layer stores all keys before it attends.
    pub fn extend(&mut self, list: &mut PageList, adapter: Option<AdapterId>, tokens: &[u32]) {
        self.reserve(list, tokens.len());
        while let Some(key) = list.next_key(adapter, tokens) {
            let number = list.pages[list.known];
            self.clock += 1;
            let (_, prefix) = *self.known.entry(key).or_insert_with(|| {
                self.pages[number as usize].key = Some(key);
                (number, Prefix(self.clock))
            });
            (list.known, list.prefix) = (list.known + 1, prefix);
        }
    }

    /// Gives `list` room for that many tokens, whose ids may not be known yet.
    pub fn reserve(&mut self, list: &mut PageList, tokens: usize) {
        while list.pages.len() * PAGE < tokens {
            list.pages.push(self.take());
        }
    }

    fn take(&mut self) -> u32 {
        let number = self.blank.pop().or_else(|| Some(self.idle.pop_first()?.1));
        let number = number.expect("a sequence is admitted only when its pages are sure");
        let page = &mut self.pages[number as usize];
        if let Some(key) = page.key.take() {
            self.known.remove(&key);
        }
        page.holders = 1;
        number
    }

    pub fn release(&mut self, list: &mut PageList) {
        // Last first, so that a prefix outlives what follows it.
        for number in std::mem::take(list).pages.into_iter().rev() {
            let page = &mut self.pages[number as usize];
            page.holders -= 1;
            if page.holders == 0 && page.key.is_some() {
                self.clock += 1;
                page.released_at = self.clock;
                self.idle.insert(self.clock, number);
            } else if page.holders == 0 {
                self.blank.push(number);
            }
        }
    }

    /// Makes every page unknown. Those in use stay with their holders.
    pub fn forget(&mut self) {
        self.known.clear();
        self.pages.iter_mut().for_each(|page| page.key = None);
        self.blank.extend(std::mem::take(&mut self.idle).into_values());
    }
}
