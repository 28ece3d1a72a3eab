// A server process, which exits when its standard input closes or carries an end-of-transmission byte.
OscMemProcess {
	const endOfTransmission = 4;

	var pipe;

	// On Windows, Pipe.argv joins the arguments with spaces and quotes none of them.
	*new { |arguments|
		arguments = arguments.collect(_.asString);
		if(this.isWindows) { arguments = arguments.collect { |argument| this.quoteArgument(argument) } };
		^super.newCopyArgs(Pipe.argv(arguments, "w"))
	}

	*isWindows { ^thisProcess.platform.name == \windows }

	// Quotes for the Microsoft C runtime, which treats backslashes as escapes only before a double quote.
	*quoteArgument { |argument|
		var quoted = "\"", backslashes = "";
		argument.do { |character|
			if(character == $") { quoted = quoted ++ backslashes ++ $\\ };
			backslashes = if(character == $\\) { backslashes ++ character } { "" };
			quoted = quoted ++ character;
		};
		^quoted ++ backslashes ++ $"
	}

	requestExit { pipe.putChar(endOfTransmission.asAscii).flush }

	// On Windows, Pipe.close waits for the process to exit before it closes the pipe.
	// Elsewhere nothing is written, because a write to a process that has exited raises SIGPIPE.
	close {
		if(pipe.isOpen.not) { ^this };
		if(this.class.isWindows) { this.requestExit };
		pipe.close;
	}
}
