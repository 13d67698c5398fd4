//! Names for the nodes of a file that hold when it is exported again.
//!
//! A key has a segment for each named ancestor and one for the node, joined by `/`. Ancestors without a name do not
//! count. A segment is the name, and then what tells the node from others of that name under the same ancestor:
//!
//! | Segment | The node was | It is found by |
//! | --- | --- | --- |
//! | `door~print` | Alone with its name | The name; and by its print if others have that now |
//! | `door#print` | One of several, or unnamed | Its print: a hash of what it is and where it stands |
//! | `door#print.detail` | One of several with that print | Also a hash of its shape and of all under it |
//! | `door#print.detail.k.n` | The `k`th of `n` that are alike in all that | Its turn, while there are `n` |

use std::fmt::Write;
use std::ops::Range;

use glam::Affine3A;
use xxhash_rust::xxh3::xxh3_64;

use crate::ecs::Name;

/// What is known of a node.
#[derive(Default)]
pub(crate) struct Traits {
    pub(crate) name: Name,
    pub(crate) parent: Option<usize>,
    pub(crate) local: Affine3A,
    /// A hash of what it is, such as a mesh with a material of some name.
    pub(crate) kind: u64,
    /// A hash of more, which an artist is likelier to change.
    pub(crate) detail: u64,
}

struct Node {
    /// The nearest named ancestor.
    scope: Option<usize>,
    name: Name,
    print: u64,
    detail: u64,
}

/// The keys of a file's nodes, and the nodes of keys.
#[derive(Default)]
pub(crate) struct NodeIndex {
    nodes: Vec<Node>,
    /// By scope, name, print, detail and then index.
    sorted: Vec<usize>,
}

/// Of 40 bits, which keeps keys short.
pub(crate) fn hash(words: &[u64]) -> u64 {
    xxh3_64(bytemuck::cast_slice(words)) >> 24
}

pub(crate) fn hash_text(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

/// To about a millimetre, as exporters round otherwise from one version to the next.
pub(crate) fn hash_lengths(lengths: &[f32]) -> u64 {
    hash(&lengths.iter().map(|it| ((it * 1021.0).round() as i64).cast_unsigned()).collect::<Vec<u64>>())
}

/// A key as a person would say it.
pub(crate) fn plain(key: &str) -> String {
    let name = |segment: &str| {
        let name = unescape(segment.split(['~', '#']).next().unwrap_or_default());
        if name.is_empty() { "(unnamed)".into() } else { name }
    };
    key.split('/').map(name).collect::<Vec<String>>().join("/")
}

fn escape(name: &str) -> String {
    name.replace('%', "%25").replace('/', "%2F").replace('~', "%7E").replace('#', "%23")
}

fn unescape(name: &str) -> String {
    percent_encoding::percent_decode_str(name).decode_utf8_lossy().into_owned()
}

impl NodeIndex {
    /// Parents may come in any order. Nodes in a cycle count as having none.
    pub(crate) fn new(all: Vec<Traits>) -> Self {
        let mut children: Vec<Vec<usize>> = vec![Vec::new(); all.len()];
        let mut order: Vec<usize> = Vec::with_capacity(all.len());
        for (index, node) in all.iter().enumerate() {
            node.parent.map_or(&mut order, |it| &mut children[it]).push(index);
        }
        let mut places: Vec<(Option<usize>, Affine3A)> = all.iter().map(|it| (None, it.local)).collect();
        let mut next = 0;
        while let Some(&parent) = order.get(next) {
            let (scope, space) =
                if all[parent].name.as_str().is_empty() { places[parent] } else { (Some(parent), Affine3A::IDENTITY) };
            children[parent].iter().for_each(|&child| places[child] = (scope, space * all[child].local));
            order.extend(&children[parent]);
            next += 1;
        }
        let node = |(it, (scope, place)): (Traits, (Option<usize>, Affine3A))| {
            let print = hash(&[it.kind, hash_lengths(&place.to_cols_array())]);
            Node { scope, name: it.name, print, detail: it.detail }
        };
        let mut nodes: Vec<Node> = all.into_iter().zip(places).map(node).collect();
        for &parent in order.iter().rev() {
            let below = children[parent].iter().map(|&it| &nodes[it]);
            let below = below.map(|it| hash(&[hash_text(it.name.as_str()), it.print, it.detail]));
            nodes[parent].detail = hash(&[nodes[parent].detail, below.fold(0, u64::wrapping_add)]);
        }

        let mut sorted: Vec<usize> = (0..nodes.len()).collect();
        sorted.sort_by_key(|&it| (nodes[it].scope, nodes[it].name.as_str(), nodes[it].print, nodes[it].detail));
        Self { nodes, sorted }
    }

    pub(crate) fn key(&self, node: usize) -> String {
        let ancestry = std::iter::successors(Some(node), |&it| self.nodes[it].scope);
        let mut segments: Vec<String> = ancestry.map(|it| self.segment(it)).collect();
        segments.reverse();
        segments.join("/")
    }

    fn segment(&self, index: usize) -> String {
        let Node { scope, ref name, print, detail } = self.nodes[index];
        let namesakes = self.namesakes(scope, name.as_str());
        if namesakes.len() == 1 && !name.as_str().is_empty() {
            return format!("{}~{print:x}", escape(name.as_str()));
        }
        let mut segment = format!("{}#{print:x}", escape(name.as_str()));
        let alike = self.narrow(namesakes, print, |it| it.print);
        if alike.len() > 1 {
            _ = write!(segment, ".{detail:x}");
            let twins = &self.sorted[self.narrow(alike, detail, |it| it.detail)];
            if twins.len() > 1 {
                _ = write!(segment, ".{:x}.{:x}", twins.partition_point(|&it| it < index), twins.len());
            }
        }
        segment
    }

    /// None if the node is gone, or if it cannot be told from others.
    pub(crate) fn find(&self, key: &str) -> Option<usize> {
        key.split('/').try_fold(None, |scope, segment| self.find_under(scope, segment).map(Some))?
    }

    fn find_under(&self, scope: Option<usize>, segment: &str) -> Option<usize> {
        let (name, suffix) = segment.split_at(segment.find(['~', '#']).unwrap_or(segment.len()));
        let name = unescape(name);
        let namesakes = self.namesakes(scope, &name);
        if namesakes.len() == 1 && !suffix.starts_with('#') {
            return Some(self.sorted[namesakes.start]);
        }
        let hashes = suffix.get(1..)?.split('.').map(|it| u64::from_str_radix(it, 16).ok());
        let hashes = hashes.collect::<Option<Vec<u64>>>()?;
        let alike = self.narrow(namesakes, *hashes.first()?, |it| it.print);
        let alike = hashes.get(1).map_or(alike.clone(), |&detail| self.narrow(alike, detail, |it| it.detail));
        let (turn, count) = if let [_, _, turn, count] = hashes[..] { (turn, count) } else { (0, 1) };
        self.sorted[alike.clone()].get(turn as usize).copied().filter(|_| alike.len() as u64 == count)
    }

    fn namesakes<'a>(&'a self, scope: Option<usize>, name: &'a str) -> Range<usize> {
        self.narrow(0..self.sorted.len(), (scope, name), |it| (it.scope, it.name.as_str()))
    }

    /// The part of a run of `sorted` in which the next thing that it is sorted by has one value.
    fn narrow<'a, K: Ord>(&'a self, run: Range<usize>, wanted: K, of: impl Fn(&'a Node) -> K) -> Range<usize> {
        let all = &self.sorted[run.clone()];
        let start = all.partition_point(|&it| of(&self.nodes[it]) < wanted);
        run.start + start..run.start + all.partition_point(|&it| of(&self.nodes[it]) <= wanted)
    }
}
