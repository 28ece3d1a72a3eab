// A ring buffer of the latest notes, between the server, which pushes, and pattern streams, which pull.
// Each stream holds its own read index, so a discarded stream needs no cleanup.
OscMemNoteBuffer {
	const capacity = 512;

	var buffer, <count = 0;

	*new { ^super.newCopyArgs(Array.newClear(capacity)) }

	// Converts a duration to beats of the calling thread's clock.
	*secondsToBeats { |seconds| ^thisThread.clock.secs2beats(seconds) - thisThread.clock.secs2beats(0) }

	// The bundle latency that plays a note at its time. A note from /step has wait_ms 0, so it gets scsynth's minimum.
	*getLatency { |note|
		^max(0, note[\time] - thisThread.seconds + if(note[\wait_ms] == 0) { OscMemLatency.minimumSeconds } { 0 })
	}

	// Converts a /note reply to the standard keys of an Event.
	*toEventKeys { |note|
		^(
			voice: note[\voice],
			midinote: note[\pitch],
			velocity: note[\velocity],
			amp: (note[\velocity] / 127).squared * 0.25,
			sustain: this.secondsToBeats(note[\duration])
		)
	}

	add { |note|
		buffer.wrapPut(count, note);
		count = count + 1;
	}

	// Returns a Function that returns the notes of voice (nil: all voices) added since its previous call.
	makeReader { |voice|
		var readIndex = count;
		^{
			var firstIndex = max(readIndex, count - capacity);
			readIndex = count;
			Array.fill(count - firstIndex) { |index| buffer.wrapAt(firstIndex + index) }
			.select { |note| voice.isNil or: { note[\voice] == voice } }
		}
	}
}
