version: 1
description: One voice of the default model, without swing.
seeds: [folk]
voices: 1
groove: 0
