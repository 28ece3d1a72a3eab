// Sends notes to synths at their timetags, and tracks the open gates so that /off can close them.
OscMemPlayer {
	const shortNoteSeconds = 0.1, forcedFreeDelaySeconds = 10, maxLatencySeconds = 1.1;

	var streamsByVoice, gatedEvents;

	*new { ^super.new.clear }

	clear {
		streamsByVoice = IdentityDictionary.new;
		gatedEvents = IdentitySet.new;
	}

	add { |voice, pattern, server|
		if(server.serverRunning.not and: { server.serverBooting.not }) { server.boot };
		streamsByVoice[voice ? \all] = [pattern.asStream, server];
	}

	remove { |voice|
		if(voice.isNil) { streamsByVoice.clear } { streamsByVoice[voice] = [nil, nil] };
		this.release(voice);
	}

	play { |note|
		var stream, server, event, latency = OscMemNoteBuffer.getLatency(note);
		#stream, server = streamsByVoice[note[\voice]] ? streamsByVoice[\all] ? [nil, nil];
		if(stream.isNil or: { server.serverRunning.not }) { ^this };
		event = stream.next(Event.default.putAll(OscMemNoteBuffer.toEventKeys(note)));
		if(event.isNil or: { event.isRest }) { ^this };
		if(note[\isDrum] and: { streamsByVoice[note[\voice]].isNil }) { OscMemDrums.convertEvent(event, note) };
		OscMemWallClock.routeEvent(event);
		event.putAll((server: server, latency: latency, time: thisThread.seconds + latency, sendGate: false)).play;
		if(event[\hasGate] == true) {
			gatedEvents.add(event);
			SystemClock.sched(event[\sustain]) { this.prCloseGate(event, latency); nil };
		};
	}

	// A bundle queued in scsynth cannot be cancelled, so such a note's gate closes 5 ms after its onset.
	// An onset more than maxLatencySeconds ahead was computed before a wall clock step, so the latency is clipped.
	release { |voice|
		gatedEvents.copy.do { |event|
			if(voice.isNil or: { event[\voice] == voice }) {
				var latency = event[\time] - thisThread.seconds + 0.005;
				this.prCloseGate(event, latency.clip(OscMemLatency.minimumSeconds, maxLatencySeconds))
			}
		}
	}

	prCloseGate { |event, latency|
		if(gatedEvents.includes(event).not) { ^this };
		gatedEvents.remove(event);
		this.prSendToNodes(event, latency, '/n_set', \gate, 0);
		// If a short note is late, its gate closes in the block that opens it, and its envelope never ends.
		if(thisThread.seconds + latency - event[\time] < shortNoteSeconds) {
			SystemClock.sched(forcedFreeDelaySeconds) { this.prSendToNodes(event, nil, '/n_free'); nil }
		};
	}

	prSendToNodes { |event, latency, command ... args|
		var server = OscMemWallClock.wrapServer(event[\server]);
		event[\id].do { |id| server.sendBundle(latency, ['/error', -1], [command, id] ++ args) };
	}
}
