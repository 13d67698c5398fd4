//! The pages of meshes that are on the GPU, and those that are on their way.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use scoria_engine::{Mesh, MeshPages, Meshlet, PagedLevel};
use scoria_vk::{BufferHandle, Device, Graph};

use super::{Allowance, Claim, FETCHED_AHEAD, Residency, SMALL_SHARE, STREAMER, afford, worth};
use crate::error::Result;
use crate::render::common::{Heap, Pending, Ranges};
use crate::render::shaders::{self, FOR_SHADOWS, MeshLod, MeshletGroup, NONE};

/// A level with no more triangles is drawn whole: culling its parts would cost more than it saves.
const WHOLE_TRIANGLES: u32 = 512;
/// While all is kept whole, a mesh of no more bytes arrives with its first frame.
const AT_ONCE: u64 = 4 << 20;
/// A page that is there counts as so many steps more needed, or it would take turns with another.
const HYSTERESIS: u32 = 2;
/// Under any budget, what a view needs most has room: so many times what is always there, up to so many bytes. The coarsest level of a
/// room has no walls.
const LEAST_ROOM: (u64, u64) = (4, 2 << 20);

pub(crate) struct Pages {
    ids: Ranges,
    /// By id.
    all: Vec<Option<Page>>,
    pub(crate) groups: Heap<MeshletGroup>,
    pub(crate) meshlets: Heap<shaders::Meshlet>,
    /// In order, so that none arrives before its parents.
    coming: VecDeque<usize>,
    /// Those of new meshes that are fetched unasked while there is room to spare, so that a cut shows no mesh at its coarsest.
    standby: Vec<usize>,
    /// Those whose records are to be written.
    outdated: BTreeSet<usize>,
    /// In bytes: of all, of those that are there, and of those that are coming.
    content: u64,
    resident: u64,
    coming_bytes: u64,
    /// How many pages hold meshlets.
    with_meshlets: usize,
    pub(in crate::render::gpu_scene) allowance: Allowance,
    plans: u64,
}

/// The tables of meshes that pages lie in.
pub(crate) struct PageTables<'a> {
    pub(crate) graph: &'a mut Graph,
    pub(crate) words: &'a mut Ranges,
    pub(crate) uploads: &'a mut Vec<(BufferHandle<u32>, usize)>,
}

/// A mesh, and where its records start.
struct Owner {
    mesh: Arc<Mesh>,
    pages: Arc<MeshPages>,
    slot: usize,
    first_page: usize,
    first_lod: usize,
    first_group: usize,
    first_vertex: u32,
}

struct Page {
    owner: Arc<Owner>,
    state: State,
    bytes: u64,
    /// The plan that last needed it. What its children need counts only once room has to be made.
    last_used: u64,
    is_awaited_by_shadows: bool,
}

type Data = (Vec<u32>, Vec<Meshlet>);

enum State {
    Absent,
    Queued,
    Fetching(Pending<Data>),
    Resident { words: Range<usize>, meshlets: Range<usize>, table: [u32; 2] },
}

/// See `MeshLod::meshlets`.
pub(crate) fn meshlets_of(level: &PagedLevel) -> u32 {
    if level.triangles > WHOLE_TRIANGLES { level.meshlets } else { 0 }
}

impl Page {
    fn is_absent(&self) -> bool {
        matches!(self.state, State::Absent)
    }

    fn is_resident(&self) -> bool {
        matches!(self.state, State::Resident { .. })
    }

    fn is_coming(&self) -> bool {
        matches!(self.state, State::Queued | State::Fetching(_))
    }
}

impl Owner {
    fn read_now(self: &Arc<Self>, id: usize, allowance: Allowance) -> Data {
        let (this, page) = (self.clone(), id - self.first_page);
        let data = self.pages.read(&self.mesh, page);
        allowance.release(move || this.pages.release(&this.mesh, page));
        data
    }

    fn fetch(self: Arc<Self>, id: usize) -> Pending<Data> {
        STREAMER.start(move || {
            let data = self.pages.read(&self.mesh, id - self.first_page);
            self.pages.release(&self.mesh, id - self.first_page);
            data
        })
    }

    fn parents(&self, id: usize) -> impl Iterator<Item = usize> {
        self.pages.parents(id - self.first_page).iter().map(|&it| self.first_page + it as usize)
    }

    fn is_pinned(&self, id: usize) -> bool {
        self.pages.pages[id - self.first_page].is_pinned != 0
    }

    fn is_level(&self, id: usize) -> bool {
        self.pages.level_in(id - self.first_page).is_some()
    }
}

impl Pages {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self> {
        let (all, coming, standby, outdated, content, resident, coming_bytes, with_meshlets, allowance, plans) =
            Default::default();
        let (groups, meshlets) = (Heap::new(device, "meshlet groups")?, Heap::new(device, "meshlets")?);
        let ids = Ranges::of::<u32>();
        Ok(Self {
            ids,
            all,
            groups,
            meshlets,
            coming,
            standby,
            outdated,
            content,
            resident,
            coming_bytes,
            with_meshlets,
            allowance,
            plans,
        })
    }

    /// One more than the highest id.
    pub(super) fn count(&self) -> usize {
        self.all.len()
    }

    pub(super) fn has_meshlets(&self) -> bool {
        self.with_meshlets > 0
    }

    pub(crate) fn is_streaming(&self) -> bool {
        !self.allowance.keeps_whole(self.content)
    }

    pub(crate) fn budget(&self) -> u64 {
        self.allowance.budget
    }

    pub(crate) fn coming_bytes(&self) -> u64 {
        self.coming_bytes
    }

    /// How many will come unasked, of so many more bytes of pages.
    pub(crate) fn unasked_of(&self, bytes: usize) -> usize {
        (self.allowance.budget / SMALL_SHARE).saturating_sub(self.resident + self.coming_bytes).min(bytes as u64)
            as usize
    }

    fn page(&mut self, id: usize) -> &mut Page {
        self.all[id].as_mut().expect("its mesh is there")
    }

    /// Uploads the pinned pages of a mesh, whose levels' records start at `first_lod`. Returns the ids of its pages and groups.
    pub(crate) fn add(
        &mut self,
        mesh: Arc<Mesh>,
        slot: usize,
        (first_lod, first_vertex): (usize, u32),
        tables: &mut PageTables<'_>,
    ) -> Result<[Range<usize>; 2]> {
        let pages = mesh.pages().expect("it is paged").clone();
        let (ids, groups) = (self.ids.take(pages.pages.len())?, self.groups.ranges.take(pages.groups.len())?);
        let owner = Arc::new(Owner {
            mesh,
            pages,
            slot,
            first_page: ids.start,
            first_lod,
            first_group: groups.start,
            first_vertex,
        });
        self.all.resize_with(self.ids.end(), || None);
        for (id, page) in ids.clone().zip(&owner.pages.pages) {
            let bytes = 4 * u64::from(page.words);
            self.all[id] = Some(Page {
                owner: owner.clone(),
                state: State::Absent,
                bytes,
                last_used: 0,
                is_awaited_by_shadows: false,
            });
            self.content += bytes;
            self.with_meshlets += usize::from(!owner.is_level(id));
            self.outdated.insert(id);
            if owner.is_pinned(id) {
                self.arrive(id, owner.read_now(id, self.allowance), tables)?;
            }
        }
        self.standby.extend(owner.pages.standby(&owner.mesh).into_iter().map(|it| ids.start + it));
        Ok([ids, groups])
    }

    pub(crate) fn remove(&mut self, [ids, groups]: [Range<usize>; 2], words: &mut Ranges) {
        if ids.is_empty() {
            return;
        }
        for id in ids.clone() {
            self.evict(id, words);
            let page = self.all[id].take().expect("its mesh was there");
            self.content -= page.bytes;
            self.with_meshlets -= usize::from(!page.owner.is_level(id));
            self.outdated.remove(&id);
        }
        self.coming.retain(|it| !ids.contains(it));
        self.standby.retain(|it| !ids.contains(it));
        self.ids.free(ids);
        self.groups.ranges.free(groups);
        self.all.truncate(self.ids.end());
    }

    fn evict(&mut self, id: usize, ranges: &mut Ranges) {
        match (std::mem::replace(&mut self.page(id).state, State::Absent), self.page(id).bytes) {
            (State::Absent, _) => {}
            (State::Queued | State::Fetching(_), bytes) => self.coming_bytes -= bytes,
            (State::Resident { words, meshlets, .. }, bytes) => {
                self.resident -= bytes;
                ranges.free(words);
                self.meshlets.ranges.free(meshlets);
                self.outdated.insert(id);
            }
        }
    }

    fn queue(&mut self, id: usize) {
        if let Some(page) = self.all[id].as_mut().filter(|it| it.is_absent()) {
            page.state = State::Queued;
            self.coming_bytes += page.bytes;
            self.coming.push_back(id);
        }
    }

    fn arrive(&mut self, id: usize, (mut words, meshlets): Data, tables: &mut PageTables<'_>) -> Result {
        self.evict(id, tables.words);
        let (range, owner) = (tables.words.take(words.len().next_multiple_of(3))?, &self.page(id).owner);
        let (table, first_group) =
            (owner.pages.layout.place(&mut words, range.start as u32, owner.first_vertex), owner.first_group as u32);
        tables.uploads.push((tables.graph.upload_slice("mesh page", &words)?, range.start));
        let record = |it: Meshlet| shaders::Meshlet {
            centre: it.centre,
            half_size: it.half_size,
            cone: bytemuck::cast(it.cone),
            refined: if it.refined == NONE { NONE } else { first_group + it.refined },
            table: range.start as u32 + it.table,
            movers: it.movers,
        };
        let (meshlets, bytes) =
            (self.meshlets.insert(meshlets.into_iter().map(record).collect())?, 4 * range.len() as u64);
        // That of a whole level was a guess.
        self.content = self.content + bytes - std::mem::replace(&mut self.page(id).bytes, bytes);
        self.resident += bytes;
        self.page(id).state = State::Resident { words: range, meshlets, table };
        self.outdated.insert(id);
        Ok(())
    }

    /// Decides what is to be there, by the words that a frame wrote for its pages. `words` has all meshes' own.
    pub(crate) fn plan(&mut self, requests: &[u32], words: &mut Ranges) {
        self.plans += 1;
        let mut missing = BTreeMap::new();
        for ((id, &request), page) in requests.iter().enumerate().zip(&mut self.all).filter(|it| *it.0.1 != 0) {
            page.iter_mut().for_each(|it| it.last_used = self.plans);
            missing.extend(page.as_ref().filter(|it| !it.is_resident()).map(|_| (id, request)));
        }
        let mut absent = self.with_absent_parents(missing);
        // The buffer has gaps.
        let room = (self.allowance.budget / 16 * 15).saturating_sub(4 * words.taken as u64 - self.resident);
        let left = room.checked_sub(self.resident + self.coming_bytes);
        match left.is_some_and(|it| afford(&mut absent, it) == absent.len()) {
            true => absent.iter().for_each(|it| self.queue(it.item)),
            false => self.make_room(requests.to_vec(), room, words),
        }
    }

    /// Those among the `missing` pages and all that they depend on that are not coming either. It costs by what is missing.
    fn with_absent_parents(&mut self, mut missing: BTreeMap<usize, u32>) -> Vec<Claim<usize>> {
        let (mut absent, plans) = (Vec::new(), self.plans);
        while let Some((id, request)) = missing.pop_last() {
            let page = self.page(id);
            if page.is_resident() {
                continue;
            }
            page.last_used = plans;
            page.is_awaited_by_shadows |= request & FOR_SHADOWS != 0;
            page.owner.parents(id).for_each(|it| *missing.entry(it).or_default() |= request);
            absent.extend(page.is_absent().then(|| Claim {
                item: id,
                bytes: page.bytes,
                worth: request.ilog2().into(),
            }));
        }
        absent.reverse();
        absent
    }

    /// Weighs every page that is there against those that are needed.
    fn make_room(&mut self, mut requests: Vec<u32>, room: u64, words: &mut Ranges) {
        requests.resize(self.all.len(), 0);
        for id in (0..requests.len()).rev() {
            let (before, own) = self.all.split_at_mut(id);
            let Some(page) = own[0].as_ref().filter(|it| requests[id] != 0 || !it.is_absent()) else { continue };
            for parent in page.owner.parents(id) {
                requests[parent] |= requests[id];
                before[parent].iter_mut().for_each(|it| it.last_used = it.last_used.max(page.last_used));
            }
        }
        let (mut claims, mut pinned) = (Vec::new(), 0);
        for (id, page) in self.all.iter().enumerate().filter_map(|(id, it)| Some((id, it.as_ref()?))) {
            let step = requests[id].checked_ilog2();
            let priority = step.map_or(0, |it| it + if page.is_absent() { 0 } else { HYSTERESIS });
            if page.owner.is_pinned(id) {
                pinned += page.bytes;
            } else if priority > 0 || !page.is_absent() {
                claims.push(Claim {
                    item: id,
                    bytes: page.bytes,
                    worth: worth(priority.into(), page.last_used, self.plans),
                });
            }
        }
        let least = (LEAST_ROOM.0 * (4 * words.taken as u64 - self.resident + pinned)).min(LEAST_ROOM.1);
        let kept = afford(&mut claims, room.saturating_sub(pinned).max(least));
        claims[kept..].iter().for_each(|it| self.evict(it.item, words));
        self.coming.retain(|&id| self.all[id].as_ref().is_some_and(Page::is_coming));
        claims[..kept].iter().for_each(|it| self.queue(it.item));
    }

    /// Uploads those that have been fetched. Returns the slots of the meshes that shadow maps have to draw again. Those
    /// that are `preloaded` can wait.
    pub(crate) fn update(
        &mut self,
        allowance: Allowance,
        preloaded: &FxHashSet<usize>,
        tables: &mut PageTables<'_>,
    ) -> Result<BTreeSet<usize>> {
        self.allowance = allowance;
        let (is_whole, mut refined) = (allowance.residency == Residency::Whole, BTreeSet::new());
        if is_whole || (!self.is_streaming() && self.resident + self.coming_bytes < self.content) {
            for id in 0..self.all.len() {
                let Some(page) = self.all[id].as_ref().filter(|it| !it.is_resident()) else {
                    continue;
                };
                let owner = page.owner.clone();
                let is_small = || owner.pages.pages.iter().map(|it| 4 * u64::from(it.words)).sum::<u64>() <= AT_ONCE;
                match if is_whole {
                    owner.is_level(id)
                } else {
                    page.is_absent() && self.coming.is_empty() && !preloaded.contains(&owner.slot) && is_small()
                } {
                    true => self.arrive(id, owner.read_now(id, self.allowance), tables)?,
                    false if is_whole => continue,
                    false => self.queue(id),
                }
                refined.insert(owner.slot);
                self.page(id).is_awaited_by_shadows = true;
            }
            self.coming.retain(|&id| self.all[id].as_ref().is_some_and(Page::is_coming));
        }
        for id in std::mem::take(&mut self.standby) {
            if !allowance.keeps_whole(self.page(id).bytes + self.resident + self.coming_bytes) {
                break;
            }
            self.queue(id);
        }

        let (mut ahead, mut spent) = (0, 0);
        for &id in &self.coming {
            let Some(page) = self.all[id].as_mut().filter(|_| ahead < FETCHED_AHEAD) else { break };
            ahead += page.bytes;
            if let State::Queued = page.state {
                page.state = State::Fetching(page.owner.clone().fetch(id));
            }
        }
        while let Some(&id) = self.coming.front().filter(|_| spent < allowance.upload) {
            let Page { state: State::Fetching(fetch), .. } = self.page(id) else { break };
            let Some(data) = fetch.take(allowance.residency.waits()) else { break };
            spent += 4 * data.0.len();
            self.coming.pop_front();
            self.arrive(id, data, tables)?;
            let page = self.page(id);
            refined.extend(std::mem::take(&mut page.is_awaited_by_shadows).then_some(page.owner.slot));
        }
        Ok(refined)
    }

    /// Says where the pages lie that have come or gone.
    pub(crate) fn write_records(&mut self, lods: &mut Heap<MeshLod>) {
        for id in std::mem::take(&mut self.outdated) {
            let Page { owner, state, .. } = self.all[id].as_ref().expect("its mesh is there");
            let (own, ([vertices, indices], first)) = match state {
                State::Resident { table, meshlets, .. } => (id - owner.first_page, (*table, meshlets.start as u32)),
                _ => (id - owner.first_page, ([NONE; 2], NONE)),
            };
            if let Some(level) = owner.pages.level_in(own) {
                let meshlets = meshlets_of(level);
                let (index_count, page) = (3 * level.triangles, if owner.is_pinned(id) { NONE } else { id as u32 });
                let record =
                    MeshLod { indices, index_count, vertices, vertex_count: 0, error: level.error, page, meshlets };
                lods.write(owner.first_lod + own, [record]);
            }
            let [start, end] = owner.pages.pages[own].groups.map(|it| it as usize);
            let groups = &owner.pages.groups[start..end];
            let record = |it: &scoria_engine::MeshletGroup| MeshletGroup {
                centre: it.centre,
                radius: it.radius,
                error: it.error,
                page: id as u32,
                meshlets: first.saturating_add(it.meshlets[0] - groups[0].meshlets[0]),
                count: it.meshlets[1] - it.meshlets[0],
            };
            self.groups.write(owner.first_group + start, groups.iter().map(record));
        }
    }
}
