// The JavaScript side of benchmarks/navigation.py. The first line of input is a level, as JSON. Each later line names a
// task, and is answered by one line when that is done.
'use strict'

const readline = require('node:readline')
const { pathToFileURL } = require('node:url')

const load = name => import(pathToFileURL(require.resolve(name)))

async function tasksOf ({ corners, start, goal, width, height, step, slope }) {
  const { init, NavMeshQuery } = await load('recast-navigation')
  const { generateSoloNavMesh } = await load('recast-navigation/generators')
  await init()
  // Recast advises cells of half the agent's radius. These are its demo's, which are twice as wide, and build faster.
  const [cs, ch] = [0.3, 0.2]
  const config = {
    cs,
    ch,
    walkableRadius: Math.ceil(width / 2 / cs),
    walkableHeight: Math.ceil(height / ch),
    walkableClimb: Math.round(step / ch),
    walkableSlopeAngle: slope
  }
  const positions = Float32Array.from(corners)
  const indices = Uint32Array.from({ length: corners.length / 3 }, (_, index) => index)
  const point = ([x, y, z]) => ({ x, y, z })
  let mesh, query

  return {
    build () {
      mesh?.destroy()
      query = null
      const result = generateSoloNavMesh(positions, indices, config)
      if (!result.success) throw new Error(result.error)
      mesh = result.navMesh
    },
    paths () {
      query ??= new NavMeshQuery(mesh, { maxNodes: 65535 })
      let found
      for (let count = 0; count < 100; count++) found = query.computePath(point(start), point(goal))
      return found.path.map(({ x, y, z }) => [x, y, z])
    }
  }
}

async function serve () {
  let tasks
  for await (const line of readline.createInterface({ input: process.stdin })) {
    if (tasks) console.log(JSON.stringify(tasks[line]() ?? null))
    else tasks = await tasksOf(JSON.parse(line))
  }
}

serve()
