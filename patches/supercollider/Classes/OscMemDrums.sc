// The built-in drum kit: a swept sine plus high-passed noise, with the controls in OscMemKit.
OscMemDrums {
	*initClass {
		StartUp.add {
			SynthDef(\oscmemDrum, { |out, amp = 0.1, pan, start_hz = 100, end_hz = 100, tone_gain, noise_gain, cutoff_hz = 1000, decay_ms = 100|
				var tone = SinOsc.ar(XLine.ar(start_hz, end_hz, 0.04)) * tone_gain;
				var noise = HPF.ar(WhiteNoise.ar, cutoff_hz) * noise_gain * 0.6;
				var level = Env.perc(0.0005, decay_ms / 1000, 2, -6).ar(Done.freeSelf);
				OffsetOut.ar(out, Pan2.ar((tone + noise) * level * amp, pan));
			}).add
		}
	}

	// Makes event play the drum that the pitch of note, a General MIDI drum number, selects.
	*convertEvent { |event, note|
		OscMemKit.sounds.clipAt(note[\pitch].asInteger).do { |value, index| event[OscMemKit.controlNames[index]] = value };
		^event.put(\instrument, \oscmemDrum)
	}
}
