// Note values for a Pbind that has its own rhythm. It prefetches notes with /step, so the stream never blocks.
Poscmem : Pattern {
	const prefetchCount = 2, maxQueueSize = 4;

	var <>client, <>key, <>voice, <>length;

	*new { |client, key = \midinote, voice = 1, length = inf|
		^super.newCopyArgs(client, key, voice, length)
	}

	storeArgs { ^[client, key, voice, length] }

	embedInStream { |inval|
		var readNotes = client.noteBuffer.makeReader(voice), queue = [], yieldedCount = 0, lastRequestTime;
		while { yieldedCount < length } {
			// A running server may send notes faster than they are consumed. Dropping old ones keeps the controls responsive.
			queue = (queue ++ readNotes.value).keep(maxQueueSize.neg);
			if(queue.size <= prefetchCount and: { lastRequestTime != thisThread.seconds }) {
				lastRequestTime = thisThread.seconds;
				(prefetchCount + 1 - queue.size).do { client.step(voice) };
			};
			inval = this.prGetValue(if(queue.notEmpty) { queue.removeAt(0) }).yield;
			yieldedCount = yieldedCount + 1;
		};
		^inval
	}

	prGetValue { |note|
		var keys = note !? { OscMemNoteBuffer.toEventKeys(note) };
		var lookup = { |name| if(note.isNil) { Rest() } { keys[name] } };
		^if(key.isArray) { key.collect(lookup) } { lookup.value(key) }
	}
}

// A Pbind whose notes and timing are the server's. It polls by yielding short rests, which do not advance its pairs.
PoscmemBind : Pattern {
	const pollSeconds = 0.005;

	var <>client, <>voice, <>pairs;

	*new { |client, voice ... pairs| ^super.newCopyArgs(client, voice, pairs) }

	storeArgs { ^[client, voice] ++ pairs }

	embedInStream { |inevent|
		var readNotes = client.noteBuffer.makeReader(voice), stream = Pbind(*pairs).asStream, event, restSeconds;
		loop {
			if(inevent.isNil) { ^nil.yield };
			readNotes.value.do { |note|
				// Skip the notes that arrived while the pattern was paused.
				if(note[\time] > (thisThread.seconds - 0.1)) {
					event = stream.next(inevent.copy.putAll(OscMemNoteBuffer.toEventKeys(note)));
					if(event.isNil) { ^inevent };
					if(note[\isDrum] and: { voice.isNil }) { OscMemDrums.convertEvent(event, note) };
					OscMemWallClock.routeEvent(event);
					inevent = event.put(\latency, OscMemNoteBuffer.getLatency(note)).put(\delta, 0).yield;
					if(inevent.isNil) { ^nil.yield };
				}
			};
			// After system sleep, one long rest catches up; many short ones would block sclang.
			restSeconds = max(pollSeconds, Main.elapsedTime - thisThread.seconds);
			inevent = Event.silent(OscMemNoteBuffer.secondsToBeats(restSeconds), inevent).yield;
		}
	}
}
