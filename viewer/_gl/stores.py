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
from voxelcollide.viewer._render.blocks.mesher import CHUNK, ChunkMesh
from voxelcollide.viewer._render.models import FIGURE_VERTEX, INSTANCE, Batch, Model

_TWO_TRIANGLES = np.array([0, 1, 2, 0, 2, 3], np.uint32)


class _ChunkBuffers(NamedTuple):
    vertices: Vertices
    opaque_count: int
    clear_count: int


class ChunkStore:
    def __init__(self) -> None:
        self.chunks: dict[Cell, _ChunkBuffers] = {}
        self._indices = create(gl.glGenBuffers)  # one list of indices serves every chunk
        self._indexed_quads = 0

    def apply(self, changes: dict[Cell, ChunkMesh | None]) -> list[Cell]:
        """Return the chunks in which anything appeared or vanished."""
        changed = []
        for key, mesh in changes.items():
            if old := self.chunks.pop(key, None):
                old.vertices.delete()
            if mesh is not None and len(mesh.quads):
                self.chunks[key] = _ChunkBuffers(
                    self._upload(mesh.quads), mesh.opaque_count, len(mesh.quads) - mesh.opaque_count
                )
            if old or key in self.chunks:
                changed.append(key)
        return changed

    def draw(self, program: Program, keys: Iterable[Cell], anchor: Array, *, clear: bool = False) -> None:
        """Draw the opaque quads of some chunks, or else the see-through ones."""
        corner = program.location("corner")
        (x, y, z) = anchor.tolist()
        for key in keys:
            chunk = self.chunks.get(key)
            if chunk and (count := chunk.clear_count if clear else chunk.opaque_count):
                gl.glUniform3f(corner, key[0] * CHUNK - x, key[1] * CHUNK - y, key[2] * CHUNK - z)
                gl.glBindVertexArray(chunk.vertices.array)
                start = chunk.opaque_count * _TWO_TRIANGLES.nbytes if clear else 0
                gl.glDrawElements(gl.GL_TRIANGLES, count * len(_TWO_TRIANGLES), gl.GL_UNSIGNED_INT, start)

    def _upload(self, quads: Array) -> Vertices:
        vertices = Vertices(VERTEX)
        vertices.upload(quads)
        gl.glBindBuffer(gl.GL_ELEMENT_ARRAY_BUFFER, self._indices)
        if len(quads) > self._indexed_quads:
            self._indexed_quads = 2 * len(quads)
            firsts = np.arange(0, 4 * self._indexed_quads, 4, dtype=np.uint32)
            fill_buffer(gl.GL_ELEMENT_ARRAY_BUFFER, self._indices, firsts[:, None] + _TWO_TRIANGLES)
        return vertices


class ModelStore:
    def __init__(self) -> None:
        self._models: weakref.WeakKeyDictionary[Model, Vertices] = weakref.WeakKeyDictionary()
        # a model may be collected at any time, but GL may be called only while drawing
        self._to_delete: list[Vertices] = []

    def draw(self, program: Program, batches: Iterable[Batch]) -> None:
        while self._to_delete:
            self._to_delete.pop().delete()
        ruled, by_slope, flow, basis = map(program.location, ("ruled", "by_slope", "flow", "basis"))
        for model, instances, rotation in batches:
            if model not in self._models:
                self._models[model] = Vertices(FIGURE_VERTEX, INSTANCE)
                self._models[model].upload(model.vertices)
                weakref.finalize(model, self._to_delete.append, self._models[model])
            gl.glUniform1f(ruled, model.ruled)
            gl.glUniform1f(by_slope, model.by_slope)
            gl.glUniform3f(flow, *model.flow)
            gl.glUniformMatrix3fv(basis, 1, False, columns(rotation))
            self._models[model].draw_instances(instances)
