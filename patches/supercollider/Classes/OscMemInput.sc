// Segments the output of Pitch.kr into notes, and sends them as /listen.
OscMemInput {
	const frameRateHz = 200, stableFrameCount = 8, releaseFrameCount = 10, pitchTolerance = 0.7, attackDb = 9;

	var client, thresholdDb, synth, responder, isFreed = false;
	// troughDb is the lowest level since the sounding note began to decay.
	var soundingPitch, peakDb, troughDb, candidatePitches, silentFrameCount = 0;

	*new { |client, source, thresholdDb, server| ^super.newCopyArgs(client, thresholdDb).init(source, server) }

	init { |source, server|
		var replyId = UniqueID.next;
		responder = OSCFunc({ |msg| this.prHandleFrame(*msg[3..]) }, '/oscmem_input', server.addr, nil, [nil, replyId]).fix;
		server.waitForBoot {
			var definition = SynthDef("oscmemInput" ++ replyId, {
				var signal = if(source.isNumber) { SoundIn.ar(source) } { source.value };
				var level = RunningSum.rms(signal, 1024), frequency, hasPitch;
				// The filter and the high peakThreshold keep the tracker off the harmonics.
				#frequency, hasPitch = Pitch.kr(
					LPF.ar(signal, 1000), minFreq: 60, maxFreq: 2000, maxBinsPerOctave: 64, median: 3,
					ampThreshold: thresholdDb.dbamp, peakThreshold: 0.85
				);
				SendReply.kr(Impulse.kr(frameRateHz), '/oscmem_input', [frequency.cpsmidi, hasPitch, A2K.kr(level)], replyId);
			});
			definition.send(server);
			server.sync;
			if(isFreed.not) { synth = Synth(definition.name, target: server) };
		};
	}

	free {
		isFreed = true;
		responder.free;
		synth !? { synth.server.sendBundle(nil, ['/error', -1], synth.freeMsg) };
		this.prReleaseNote;
	}

	prHandleFrame { |pitch, hasPitch, level|
		var levelDb = max(level, 1e-6).ampdb;
		if(hasPitch == 0 or: { levelDb < thresholdDb }) {
			candidatePitches = nil;
			silentFrameCount = silentFrameCount + 1;
			if(silentFrameCount >= releaseFrameCount) { this.prReleaseNote } { this.prTrackLevel(levelDb) };
			^this
		};
		silentFrameCount = 0;
		this.prTrackLevel(levelDb);
		if(soundingPitch.notNil and: { absdif(pitch, soundingPitch) < pitchTolerance }) { ^candidatePitches = nil };
		candidatePitches = candidatePitches.add(pitch).keep(stableFrameCount.neg);
		if(candidatePitches.size == stableFrameCount and: { candidatePitches.maxItem - candidatePitches.minItem < pitchTolerance }) {
			this.prStartNote(candidatePitches.median, levelDb)
		};
	}

	// A level that falls by attackDb and rises again is a repeated note, so the sounding note ends.
	prTrackLevel { |levelDb|
		if(soundingPitch.isNil) { ^this };
		peakDb = max(peakDb, levelDb);
		if(levelDb < (peakDb - attackDb)) { troughDb = min(troughDb ? levelDb, levelDb) };
		if(troughDb.notNil and: { levelDb > (troughDb + attackDb) }) { this.prReleaseNote };
	}

	prStartNote { |pitch, levelDb|
		var previousPitch = soundingPitch;
		candidatePitches = nil;
		soundingPitch = pitch;
		// A sung note can drift by more than pitchTolerance and remain the same note.
		if(previousPitch.notNil and: { previousPitch.round == pitch.round }) { ^this };
		previousPitch !? { client.send(\listen, previousPitch.round.asInteger, 0) };
		peakDb = levelDb;
		troughDb = nil;
		client.send(\listen, pitch.round.asInteger, levelDb.linlin(thresholdDb, -6, 20, 127).asInteger);
	}

	prReleaseNote {
		soundingPitch !? { client.send(\listen, soundingPitch.round.asInteger, 0) };
		soundingPitch = nil;
	}
}
