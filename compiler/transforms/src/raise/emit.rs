//! Emits the graph nodes of a loop-nest plan. Each write produces a new tensor for its array.

use cranelift_entity::PrimaryMap;
use fimdram_ir::Location;
use fimdram_ir::dependence::{ArrayId, Definition, LoopNestPlan, PlannedWrite, WriteId};
use fimdram_ir::graph::{
    Access, Body, GenericOp, Graph, Node, NodeAttributes, Origin, Reduction, Scalar, ScalarId,
    TensorId, compute_row_major_strides,
};

struct Emitter<'a> {
    graph: &'a mut Graph,
    /// The loop-nest node that is being raised.
    source: &'a Node,
    plan: &'a LoopNestPlan,
    /// The contents of the destination array after each emitted write.
    tensors: PrimaryMap<WriteId, TensorId>,
}

/// Appends the nodes of `plan`, which replace the loop-nest node `source`, to `graph`. Returns the
/// tensor of each live-out buffer.
pub fn emit_plan(graph: &mut Graph, source: &Node, plan: &LoopNestPlan) -> Vec<Option<TensorId>> {
    let mut emitter = Emitter { graph, source, plan, tensors: PrimaryMap::new() };
    for write in plan.writes.values() {
        let tensor = emitter.emit_write(write);
        emitter.tensors.push(tensor);
    }
    plan.results
        .iter()
        .map(|result| result.map(|result| emitter.materialise_definition(result)))
        .collect()
}

impl Emitter<'_> {
    /// Appends a node with the element type and memory space of `array`.
    fn push_node(
        &mut self,
        array: ArrayId,
        shape: &[usize],
        origin: Origin,
        location: Location,
    ) -> TensorId {
        let buffer = &self.plan.arrays[array].buffer;
        let attributes = NodeAttributes {
            bank_residency: buffer.bank_residency,
            ..self.source.attributes.clone()
        };
        self.graph.push(Node { attributes, ..Node::new(shape, buffer.element, origin, location) })
    }

    /// Returns the tensor of `definition`, or `None` if it is a fill value.
    fn get_tensor(&self, definition: Definition) -> Option<TensorId> {
        match definition {
            Definition::Fill(_) => None,
            Definition::Initial(tensor) => Some(tensor),
            Definition::Write(write) => Some(self.tensors[write]),
        }
    }

    /// Returns the tensor of `definition`, appending a node if it is a fill value.
    fn materialise_definition(&mut self, definition: Definition) -> TensorId {
        match definition {
            Definition::Initial(tensor) => tensor,
            Definition::Write(write) => self.tensors[write],
            Definition::Fill(id) => {
                let array = &self.plan.arrays[id];
                let generic_op =
                    GenericOp { body: Body { scalars: vec![array.get_fill()] }, reduction: None };
                self.push_node(
                    id,
                    &[array.buffer.element_count],
                    Origin::Generic(generic_op),
                    self.source.location,
                )
            }
        }
    }

    /// Returns the body of `write` over its parallel and then its reduction loops, with each load
    /// reading a tensor of the graph.
    fn build_body(&self, write: &PlannedWrite) -> Body {
        let loops = [&write.parallel_loops[..], &write.reduction_loops].concat();
        let project = |offset, coefficients: &[isize]| {
            (offset, loops.iter().map(|&index| coefficients[index]).collect())
        };
        let convert = |scalar: &Scalar| {
            let tensor = self
                .plan
                .get_load_definition(scalar)
                .and_then(|definition| self.get_tensor(definition));
            match (scalar.map_index(project), tensor) {
                (Scalar::Load(access), Some(tensor)) => Scalar::Load(Access { tensor, ..access }),
                (Scalar::Gather(_, index), Some(tensor)) => Scalar::Gather(tensor, index),
                (scalar, _) => scalar,
            }
        };
        Body { scalars: write.subdomain.body.scalars.iter().map(convert).collect() }
    }

    /// Appends the nodes of `write`. Returns the new contents of its array.
    fn emit_write(&mut self, write: &PlannedWrite) -> TensorId {
        let &PlannedWrite { array, location, ref subdomain, ref shape, ref strides, .. } = write;
        let (buffer, offset) =
            (&self.plan.arrays[array].buffer, subdomain.linear_index.offset as usize);
        let previous = match self.get_tensor(write.previous) {
            Some(tensor) => Scalar::Load(Access { tensor, offset, strides: strides.clone() }),
            None => self.plan.arrays[array].get_fill(),
        };

        let (mut body, [guard, value]) = (self.build_body(write), subdomain.get_guard_and_value());
        let apply_guard = |body: &mut Body, otherwise: Scalar| -> ScalarId {
            if !write.is_guarded() {
                return value;
            }
            let otherwise = body.push(otherwise);
            body.push(Scalar::Select(guard, value, otherwise))
        };
        let result = match write.combiner {
            Some(combiner) => {
                let ty = buffer.element;
                let mut term =
                    apply_guard(&mut body, Scalar::from_word(combiner.get_identity(ty), ty));
                if !write.reduction_loops.is_empty() {
                    let extents = write
                        .reduction_loops
                        .iter()
                        .map(|&index| subdomain.trip_counts[index])
                        .collect();
                    let reduction = Some(Reduction { extents, combiner, ty });
                    let generic_op = GenericOp { body: body.extract_slice(term), reduction };
                    let tensor =
                        self.push_node(array, shape, Origin::Generic(generic_op), location);
                    self.graph.nodes[tensor.0].element = combiner.get_accumulator_type(ty);
                    body = Body::default();
                    let strides = compute_row_major_strides(shape);
                    term = body.push(Scalar::Load(Access { tensor, offset: 0, strides }));
                }
                let previous = body.push(previous);
                body.push(Scalar::Binary(combiner, previous, term, ty))
            }
            None => apply_guard(&mut body, previous),
        };
        // An overwriting store has no reduction loops, because it would depend on itself.
        let drop_reduction_loops =
            |offset, strides: &[isize]| (offset, strides[..shape.len()].to_vec());
        let scalars = body
            .extract_slice(result)
            .scalars
            .iter()
            .map(|scalar| scalar.map_index(drop_reduction_loops))
            .collect();
        let generic_op = GenericOp { body: Body { scalars }, reduction: None };
        let patch = self.push_node(array, shape, Origin::Generic(generic_op), location);

        let Some(base) = write.base else { return patch };
        let base = self.materialise_definition(base);
        let origin = Origin::Insert { base, patch, offset, strides: strides.clone() };
        self.push_node(array, &[buffer.element_count], origin, location)
    }
}
