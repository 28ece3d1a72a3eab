// The names of each reply's arguments. Generated from the server's table of messages.
OscMemReplies {
	*fields {
		^(
			note: #[voice, pitch, velocity, duration_ms, wait_ms, clock_ms],
			beat: #[bar, beat, wait_ms, clock_ms],
			tempo: #[bpm, wait_ms, clock_ms],
			spike: #[voice, network, from, to, strength, wait_ms, clock_ms],
			chord: #[symbol, pitch_classes, wait_ms, clock_ms],
			section: #[name, bar, wait_ms, clock_ms],
			signal: #[name, number, value, wait_ms, clock_ms],
			position: #[beat, bar_start, wait_ms, clock_ms],
			played: #[pitch, velocity, channel, wait_ms, clock_ms],
			pedal: #[down, wait_ms, clock_ms],
			heard: #[symbol, pitch_classes, wait_ms, clock_ms],
			clock: #[clock_ms],
			off: #[],
			value: #[name, value],
			health: #[state],
			done: #[command, text],
			error: #[command, text],
			pong: #[version],
			junction: #[voice, network, from, to, conductance],
			odds: #[voice, network, labels, odds],
			edits: #[voice, network, sounding, edits],
			matrix: #[voice, network, row, conductances],
			control: #[name, type, range, default, help],
			status: #[name, value]
		)
	}
}
