// Measures the minimum bundle latency of scsynth, which is up to three audio buffers. If the default lookahead is
// shorter, every note would be late, so it is raised. A lookahead other than the default is not changed.
OscMemLatency {
	const defaultLookaheadMs = 40, syncCount = 7, marginSeconds = 0.01;
	classvar <minimumSeconds = 0.025;

	*initClass {
		Class.initClassTree(ServerBoot);
		ServerBoot.add(this);
	}

	// The round trip of a /sync takes two buffers.
	*doOnServerBoot { |server|
		Routine {
			var roundTripTimes = Array.fill(syncCount) {
				var startTime = Main.elapsedTime;
				server.sync;
				Main.elapsedTime - startTime
			};
			minimumSeconds = max(0.025, 1.5 * roundTripTimes.median + marginSeconds);
			OscMem.all.do { |client| this.adjustLookahead(client) };
		}.play(SystemClock)
	}

	// Calls action when done. It bypasses the client's pending messages, so that the first notes are on time too.
	*adjustLookahead { |client, action|
		var requiredMs = (minimumSeconds * 1000).roundUp(5), key = UniqueID.next;
		if(requiredMs <= defaultLookaheadMs or: { client.connected.not }) { ^action.value };
		client.on(\value, { |event|
			if(event[\name] == \lookahead) {
				client.on(\value, nil, key);
				if(event[\value] == defaultLookaheadMs) {
					client.addr.sendMsg("/oscmem/lookahead", requiredMs);
					"oscmem: lookahead raised to % ms, for scsynth's audio buffer".format(requiredMs.asInteger).postln;
				};
				action.value;
			}
		}, key);
		client.addr.sendMsg("/oscmem/lookahead");
	}
}
