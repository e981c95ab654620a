#!/usr/bin/env node
// Each command is a bundle of its own, so that a call loads none of the others.
import { runProgram } from '../lib/system/bundles.ts';
import { asksForHelp, invocationOf } from './command-list.ts';

const { name, args } = invocationOf(process.argv.slice(2));
runProgram(`heddle-${name}`, !args.some(asksForHelp));
