"""Thin wrappers for OpenGL's programs, buffers and textures. They live until the window's context is destroyed."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from pyglet import gl
from pyglet.graphics.shader import Shader

from voxelcollide.viewer._render.arrays import Array

_TYPES = {"f4": gl.GL_FLOAT, "u2": gl.GL_UNSIGNED_SHORT, "u1": gl.GL_UNSIGNED_BYTE, "i1": gl.GL_BYTE}
_WHOLE_NUMBERS = ("position", "occlusion", "style")  # other integer fields reach the shader as fractions of 1
_SETTERS: dict[str, Callable[[int, Any], object]] = {
    "float": gl.glUniform1f,
    "vec2": lambda location, value: gl.glUniform2f(location, *value),
    "vec3": lambda location, value: gl.glUniform3f(location, *value),
    "vec4": lambda location, value: gl.glUniform4f(location, *value),
    "mat3": lambda location, value: gl.glUniformMatrix3fv(location, 1, False, value),
    "mat4": lambda location, value: gl.glUniformMatrix4fv(location, 1, False, value),
    "sampler2DArray": gl.glUniform1i,
    "sampler2DShadow": gl.glUniform1i,
}


def create(generate: Callable[..., Any]) -> int:
    """Call one of the `glGen` functions for one object."""
    name = gl.GLuint()
    generate(1, ctypes.byref(name))
    return name.value


class Program:
    """pyglet's own `ShaderProgram` refuses shadow samplers."""

    def __init__(self, vertex: str, fragment: str) -> None:
        self._id = gl.glCreateProgram()
        shaders = Shader(vertex, "vertex"), Shader(fragment, "fragment")
        for shader in shaders:
            gl.glAttachShader(self._id, shader.id)
        gl.glLinkProgram(self._id)
        for shader in shaders:
            shader.delete()
        is_linked, log = gl.GLint(), ctypes.create_string_buffer(1000)
        gl.glGetProgramiv(self._id, gl.GL_LINK_STATUS, is_linked)
        if not is_linked.value:
            gl.glGetProgramInfoLog(self._id, len(log), None, log)
            raise RuntimeError(f"OpenGL could not link a shader: {log.value.decode(errors='replace')}")
        declared = re.findall(r"uniform (\w+) (\w+);", vertex + fragment)
        found = {name: (gl.glGetUniformLocation(self._id, name.encode()), kind) for kind, name in declared}
        self._uniforms = {name: (location, _SETTERS[kind]) for name, (location, kind) in found.items() if location >= 0}

    def use(self, **uniforms: Any) -> None:
        """Make it current, and set those of the uniforms that it has."""
        gl.glUseProgram(self._id)
        for name, (location, set_value) in self._uniforms.items():
            if name in uniforms:
                set_value(location, uniforms[name])

    def location(self, uniform: str) -> int:
        """-1 if it has no such uniform, which GL then ignores."""
        return int(self._uniforms[uniform][0]) if uniform in self._uniforms else -1


class Vertices:
    """A vertex array whose attributes are the fields of a record type, in order, then those of an instance's."""

    def __init__(self, vertex: np.dtype[Any], instance: np.dtype[Any] | None = None) -> None:
        self.array, self.count = create(gl.glGenVertexArrays), 0
        self._buffers: list[int] = []
        self._uploaded: Array | None = None
        gl.glBindVertexArray(self.array)
        self._describe(vertex, first_location=0, divisor=0)
        if instance is not None:
            self._describe(instance, first_location=len(vertex.names or ()), divisor=1)

    def upload(self, vertices: Array, usage: int = gl.GL_STATIC_DRAW) -> None:
        self.count = vertices.size
        fill_buffer(gl.GL_ARRAY_BUFFER, self._buffers[0], vertices, usage)

    def stream(self, vertices: Array) -> None:
        """Draw triangles that change from frame to frame."""
        if len(vertices):
            if vertices is not self._uploaded:
                self.upload(vertices, gl.GL_STREAM_DRAW)
                self._uploaded = vertices
            gl.glBindVertexArray(self.array)
            gl.glDrawArrays(gl.GL_TRIANGLES, 0, self.count)

    def draw_instances(self, instances: Array) -> None:
        fill_buffer(gl.GL_ARRAY_BUFFER, self._buffers[1], instances, gl.GL_STREAM_DRAW)
        gl.glBindVertexArray(self.array)
        gl.glDrawArraysInstanced(gl.GL_TRIANGLES, 0, self.count, len(instances))

    def delete(self) -> None:
        gl.glDeleteVertexArrays(1, gl.GLuint(self.array))
        for buffer in self._buffers:
            gl.glDeleteBuffers(1, gl.GLuint(buffer))

    def _describe(self, record: np.dtype[Any], first_location: int, divisor: int) -> None:
        self._buffers.append(create(gl.glGenBuffers))
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._buffers[-1])
        for location, (name, (field, offset, *_)) in enumerate((record.fields or {}).items(), first_location):
            kind, count = _TYPES[field.base.str[1:]], field.itemsize // field.base.itemsize
            gl.glEnableVertexAttribArray(location)
            gl.glVertexAttribPointer(location, count, kind, name not in _WHOLE_NUMBERS, record.itemsize, offset)
            gl.glVertexAttribDivisor(location, divisor)


def fill_buffer(target: int, buffer: int, values: Array, usage: int = gl.GL_STATIC_DRAW) -> None:
    packed = np.ascontiguousarray(values)
    gl.glBindBuffer(target, buffer)
    gl.glBufferData(target, packed.nbytes, packed.ctypes.data, usage)


def texture(unit: int, target: int, settings: dict[int, int]) -> int:
    """A new texture, which stays bound to its unit."""
    name = create(gl.glGenTextures)
    gl.glActiveTexture(gl.GL_TEXTURE0 + unit)
    gl.glBindTexture(target, name)
    for setting, value in (
        dict.fromkeys((gl.GL_TEXTURE_WRAP_S, gl.GL_TEXTURE_WRAP_T), gl.GL_CLAMP_TO_EDGE) | settings
    ).items():
        gl.glTexParameteri(target, setting, value)
    return name


def columns(matrix: Array) -> ctypes.Array[ctypes.c_float]:
    """A matrix as a uniform takes it."""
    return (ctypes.c_float * matrix.size).from_buffer_copy(matrix.T.astype(np.float32).tobytes())
