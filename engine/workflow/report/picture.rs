//! Lays out the task graph for the report's picture.

use crate::store::task::{Status, Task};
use crate::support::text;
use crate::workflow::graph::Graph;

pub const WIDTH: usize = 1000;
/// Above this many tasks, boxes show only ids and flow in dependency order.
const ROOMY_LIMIT: usize = 40;

pub struct Picture {
    pub height: usize,
    pub is_roomy: bool,
    pub node_width: usize,
    pub node_height: usize,
    pub nodes: Vec<Node>,
    /// SVG path data.
    pub edges: Vec<String>,
}

pub struct Node {
    pub row: usize,
    pub x: usize,
    pub y: usize,
    pub label: String,
    pub caption: String,
    pub tooltip: String,
    pub status: &'static str,
}

pub fn draw(tasks: &[Task]) -> Picture {
    let (graph, is_roomy) = (Graph::new(tasks), tasks.len() <= ROOMY_LIMIT);
    let (columns, node_width, node_height, row_gap) = if is_roomy { (5, 180, 48, 36) } else { (16, 54, 20, 8) };
    let mut order: Vec<usize> = (0..tasks.len()).collect();
    order.sort_by_key(|&index| graph.depths[index]);
    let layers = order.chunk_by(|&left, &right| !is_roomy || graph.depths[left] == graph.depths[right]);
    let rows: Vec<&[usize]> = layers.flat_map(|layer| layer.chunks(columns)).collect();
    let (pitch, mut places) = (WIDTH / columns, vec![(0, 0); tasks.len()]);
    for (number, row) in rows.iter().enumerate() {
        let margin = if is_roomy { (WIDTH - row.len() * pitch) / 2 } else { 0 } + (pitch - node_width) / 2;
        for (column, &index) in row.iter().enumerate() {
            places[index] = (margin + column * pitch, 4 + number * (node_height + row_gap));
        }
    }
    let mut edges = vec![];
    for (index, dependencies) in graph.edges.iter().enumerate() {
        // Among many tasks, only the arrows into work under way stay readable.
        for &dependency in dependencies.iter().filter(|_| is_roomy || tasks[index].status == Status::InProgress) {
            let (from, to) = (
                (places[dependency].0 + node_width / 2, places[dependency].1 + node_height),
                (places[index].0 + node_width / 2, places[index].1),
            );
            let middle = (from.1 + to.1) / 2;
            edges.push(format!("M{} {}C{} {middle} {} {middle} {} {}", from.0, from.1, from.0, to.0, to.0, to.1));
        }
    }
    let node = |(row, (task, &(x, y))): (usize, (&Task, &(usize, usize)))| {
        let needs = if task.dependencies.is_empty() {
            String::new()
        } else {
            format!(", after {}", text::some_of(&task.dependencies, 8))
        };
        Node {
            row,
            x,
            y,
            label: text::clip(&task.id, if is_roomy { 24 } else { 9 }),
            caption: text::clip(&task.title, 30),
            tooltip: format!("{}: {} ({}{needs})", task.id, task.title, task.status.name()),
            status: task.status.name(),
        }
    };
    let height = (rows.len() * (node_height + row_gap)).saturating_sub(row_gap) + 8;
    Picture {
        height,
        is_roomy,
        node_width,
        node_height,
        nodes: tasks.iter().zip(&places).enumerate().map(node).collect(),
        edges,
    }
}
