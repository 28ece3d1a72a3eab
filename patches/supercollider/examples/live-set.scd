// A live-coding set. Evaluate one block at a time, from the top; any block can be evaluated again.

(
s.waitForBoot {
	SynthDef(\tine, { |out, freq = 440, amp = 0.1, gate = 1, pan = 0, bright = 1.5|
		var strike = Env.perc(0.002, 1.2).ar;
		var tone = SinOsc.ar(freq, SinOsc.ar(freq) * strike * bright);
		var level = Env.adsr(0.003, 1.5, 0.2, 0.15).ar(Done.freeSelf, gate);
		OffsetOut.ar(out, Pan2.ar(tone * level * amp, pan));
	}).add;
	SynthDef(\low, { |out, freq = 55, amp = 0.1, gate = 1|
		var tone = RLPF.ar(Saw.ar(freq), freq * Env([9, 2.5], [0.25], \exp).ar, 0.5);
		OffsetOut.ar(out, (tone * Env.asr(0.004, 1.4, 0.08).ar(Done.freeSelf, gate) * amp) ! 2);
	}).add;
	SynthDef(\kick, { |out, amp = 0.3|
		var tone = SinOsc.ar(Env([150, 46], [0.06], \exp).ar);
		OffsetOut.ar(out, (tone * Env.perc(0.002, 0.3).ar(Done.freeSelf) * amp) ! 2);
	}).add;
};
o = OscMem.new.boot;
)

// The band comes in on the next bar of the clock.
(
TempoClock.default.tempo = 112 / 60;
o.play(\tine).play(\low, 2);
o.follow(TempoClock.default).start;
)

// A pattern of your own, in time with it.
(
Pdef(\kick, Pbind(\instrument, \kick, \amp, 0.3, \dur, Pseq([1.5, 1.5, 1], inf))).play(quant: 4);
)

// Your own riff becomes the style, and the voltage rises.
(
o.seed([57, 60, 62, 64, 67, 64, 62, 60, 57, 55, 57, 64], [0.5, 0.25, 0.25, 1]);
o.set(\voltage, 0.75);
)

// The lead moves into a Pdef, where every key can be a pattern.
(
o.silence(1);
Pdef(\lead, PoscmemBind(o, 1, \instrument, \tine, \bright, Pwhite(1.0, 4), \pan, Pseq([-0.6, 0.6], inf))).play;
)

// Catch a loop, then let its pitches wander.
(
o.set(\loop, 8, \lock, 1);
)

(
o.set(\lock_pitch, 0.7);
)

// Keep this moment, and drift towards the blues.
(
o.send(\save, "riff").send('seed/morph', "blues");
Tdef(\drift, { 32.do { |beat| o.set(\morph, (beat + 1) / 32); 1.wait } }).play;
)

// Come back.
(
Tdef(\drift).stop;
o.send(\recall, "riff");
)

// End, and keep all of it as a MIDI file.
(
Pdef(\kick).stop;
Pdef(\lead).stop;
o.on(\done, { |event| event[\text].postln }).send(\capture, "set").stop;
)
