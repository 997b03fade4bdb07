// The JavaScript side of benchmarks/javascript.py. The first line of input is the scene, as JSON. Each later line names
// a task, and is answered by one line when that is done. Both peers get the cheapest world that they can work with.
'use strict'

const readline = require('node:readline')
const { Physics } = require('prismarine-physics')
const { Vec3 } = require('vec3')
const sweep = require('voxel-aabb-sweep')
const minecraft = require('minecraft-data')('1.20.4')

function tasksOf ({ size, bottom, heights, width, height, moves, players, ticks }) {
  const tops = Int8Array.from(heights)
  const isSolid = (x, y, z) => y >= bottom && y < tops[x * size + z]

  const calls = moves.map(([x, y, z, ...motion]) => ({
    base: [x - width / 2, y, z - width / 2],
    max: [x + width / 2, y + height, z + width / 2],
    motion,
    end: [0, 0, 0],
    translate (by) {
      this.end[0] = this.base[0] + by[0] + width / 2
      this.end[1] = this.base[1] + by[1]
      this.end[2] = this.base[2] + by[2] + width / 2
    }
  }))
  const slide = (distance, axis, sign, left) => { left[axis] = 0 }

  // One object stands for every stone: prismarine-physics reads a block's position before it asks for the next.
  const air = { type: minecraft.blocksByName.air.id, shapes: [], position: null }
  const stone = { type: minecraft.blocksByName.stone.id, shapes: [[0, 0, 0, 1, 1, 1]], position: new Vec3(0, 0, 0) }
  const world = {
    getBlock (point) {
      const x = Math.floor(point.x); const y = Math.floor(point.y); const z = Math.floor(point.z)
      if (!isSolid(x, y, z)) return air
      stone.position.set(x, y, z)
      return stone
    }
  }
  const physics = Physics(minecraft, world)
  let walked = []

  function walk ({ feet, yaw, jump }) {
    const player = {
      pos: new Vec3(...feet),
      vel: new Vec3(0, 0, 0),
      yaw: Math.PI - yaw * Math.PI / 180,
      pitch: 0,
      control: { forward: true, back: false, left: false, right: false, jump, sprint: false, sneak: false },
      onGround: false,
      jumpTicks: 0,
      jumpBoost: 0,
      levitation: 0,
      slowFalling: 0
    }
    for (let tick = 0; tick < ticks; tick++) physics.simulatePlayer(player, world)
    return player.pos
  }

  return {
    sweep () { for (const call of calls) sweep(isSolid, call, call.motion, slide) },
    sweepEnds: () => calls.map(call => call.end),
    tick () { walked = players.map(walk) },
    tickEnds: () => walked.map(position => position.toArray())
  }
}

let tasks
readline.createInterface({ input: process.stdin }).on('line', line => {
  if (tasks) console.log(JSON.stringify(tasks[line]() ?? null))
  else tasks = tasksOf(JSON.parse(line))
})
