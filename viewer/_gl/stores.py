"""The copies of chunk meshes and models that OpenGL keeps."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from pyglet import gl

from voxelcollide.viewer._gl.objects import Program, Vertices, columns, create, fill_buffer
from voxelcollide.viewer._render.arrays import Array, Cell
from voxelcollide.viewer._render.blocks.look_table import VERTEX
from voxelcollide.viewer._render.blocks.mesher import CHUNK, TWO_TRIANGLES, ChunkMesh, chunk_boxes, quad_indices
from voxelcollide.viewer._render.models import FIGURE_VERTEX, INSTANCE, Batch, Model
from voxelcollide.viewer._render.pose import DrawnPose

_PATTERN_PERIOD = 256


class _ChunkBuffers(NamedTuple):
    vertices: Vertices
    opaque_count: int
    translucent_count: int


class ChunkStore:
    def __init__(self) -> None:
        self.chunks: dict[Cell, _ChunkBuffers] = {}
        self._indices = create(gl.glGenBuffers)  # one list of indices serves every chunk
        self._indexed_quads = 0

    def apply(self, changes: dict[Cell, ChunkMesh | None]) -> list[Array]:
        """Return the corners of boxes around all that appeared or vanished."""
        changed = []
        for key, mesh in changes.items():
            if old := self.chunks.pop(key, None):
                old.vertices.delete()
            if mesh is not None and len(mesh.quads):
                self.chunks[key] = _ChunkBuffers(
                    self._upload(mesh.quads), mesh.opaque_count, len(mesh.quads) - mesh.opaque_count
                )
            if old or key in self.chunks:
                changed.append(chunk_boxes([key])[0] if mesh is None or mesh.edited is None else mesh.edited)
        return changed

    def draw(
        self, program: Program, keys: Iterable[Cell], anchor: Array, pose: DrawnPose, *, translucent: bool = False
    ) -> None:
        """Draw the opaque quads of some chunks, or else the see-through ones.

        They are placed by whole blocks from a cell of their own, and turned together, so no crack opens between two.
        """
        own_anchor = np.floor(pose.to_local(anchor))
        shift, origin = pose.to_world(own_anchor) - anchor, own_anchor % _PATTERN_PERIOD
        program.use(basis=columns(pose.rotation), shift=shift.tolist(), origin=origin.tolist())
        corner = program.location("corner")
        (x, y, z) = own_anchor.tolist()
        for key in keys:
            chunk = self.chunks.get(key)
            if chunk and (count := chunk.translucent_count if translucent else chunk.opaque_count):
                gl.glUniform3f(corner, key[0] * CHUNK - x, key[1] * CHUNK - y, key[2] * CHUNK - z)
                gl.glBindVertexArray(chunk.vertices.array)
                start = chunk.opaque_count * TWO_TRIANGLES.nbytes if translucent else 0
                gl.glDrawElements(gl.GL_TRIANGLES, count * len(TWO_TRIANGLES), gl.GL_UNSIGNED_INT, start)

    def delete(self) -> None:
        self.apply(dict.fromkeys(self.chunks))
        gl.glDeleteBuffers(1, gl.GLuint(self._indices))

    def _upload(self, quads: Array) -> Vertices:
        vertices = Vertices(VERTEX)
        vertices.upload(quads)
        gl.glBindBuffer(gl.GL_ELEMENT_ARRAY_BUFFER, self._indices)
        if len(quads) > self._indexed_quads:
            self._indexed_quads = 2 * len(quads)
            fill_buffer(gl.GL_ELEMENT_ARRAY_BUFFER, self._indices, quad_indices(self._indexed_quads))
        return vertices


class ModelStore:
    def __init__(self) -> None:
        self._models: weakref.WeakKeyDictionary[Model, Vertices] = weakref.WeakKeyDictionary()
        # A model may be collected at any time, but GL may be called only while drawing.
        self._to_delete: list[Vertices] = []

    def draw(self, program: Program, batches: Iterable[Batch]) -> None:
        while self._to_delete:
            self._to_delete.pop().delete()
        has_grid, by_slope, flow, basis = map(program.location, ("has_grid", "by_slope", "flow", "basis"))
        for model, instances, rotation in batches:
            if model not in self._models:
                self._models[model] = Vertices(FIGURE_VERTEX, INSTANCE)
                self._models[model].upload(model.vertices)
                weakref.finalize(model, self._to_delete.append, self._models[model])
            gl.glUniform1f(has_grid, model.has_grid)
            gl.glUniform1f(by_slope, model.by_slope)
            gl.glUniform3f(flow, *model.flow)
            gl.glUniformMatrix3fv(basis, 1, False, columns(rotation))
            self._models[model].draw_instances(instances)
