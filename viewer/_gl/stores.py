"""The copies of chunk meshes and models that OpenGL keeps."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from pyglet import gl

from voxelcollide.viewer._gl.objects import Program, Vertices, create, fill_buffer
from voxelcollide.viewer._render.arrays import Array, Cell
from voxelcollide.viewer._render.blocks.catalog import VERTEX
from voxelcollide.viewer._render.blocks.mesher import CHUNK, ChunkMesh
from voxelcollide.viewer._render.interpolation import Batch
from voxelcollide.viewer._render.models import FIGURE_VERTEX, INSTANCE, Model

_TWO_TRIANGLES = np.array([0, 1, 2, 0, 2, 3], np.uint32)


class _Chunk(NamedTuple):
    vertices: Vertices
    opaque_count: int
    clear_count: int


class ChunkStore:
    def __init__(self) -> None:
        self.chunks: dict[Cell, _Chunk] = {}
        self._indices, self._indexed_quads = create(gl.glGenBuffers), 0  # one list of indices serves every chunk

    def apply(self, changes: dict[Cell, ChunkMesh | None]) -> list[Cell]:
        """Return the chunks in which anything appeared or vanished."""
        changed = []
        for key, mesh in changes.items():
            if old := self.chunks.pop(key, None):
                old.vertices.delete()
            if mesh is not None and len(mesh.quads):
                self.chunks[key] = _Chunk(
                    self._upload(mesh.quads), mesh.opaque_count, len(mesh.quads) - mesh.opaque_count
                )
            if old or key in self.chunks:
                changed.append(key)
        return changed

    def draw(self, program: Program, keys: Iterable[Cell], anchor: Array, *, clear: bool = False) -> None:
        """Draw the opaque quads of some chunks, or else the see-through ones."""
        corner, (x, y, z) = program.location("corner"), anchor.tolist()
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
        self._orphans: list[Vertices] = []  # a model may die at any time, but GL may be called only while drawing

    def draw(self, program: Program, batches: Iterable[Batch]) -> None:
        while self._orphans:
            self._orphans.pop().delete()
        ruled = program.location("ruled")
        for model, instances in batches:
            if model not in self._models:
                self._models[model] = Vertices(FIGURE_VERTEX, INSTANCE)
                self._models[model].upload(model.vertices)
                weakref.finalize(model, self._orphans.append, self._models[model])
            gl.glUniform1f(ruled, model.ruled)
            self._models[model].draw_instances(instances)
