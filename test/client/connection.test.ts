import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { findConnection } from '../../client/connection.ts';
import { Configuration } from '../../lib/config/configuration.ts';
import { publish } from '../../lib/tls/published.ts';

let home = '';
beforeEach(() => {
  home = mkdtempSync(join(tmpdir(), 'heddle-connection-'));
});
afterEach(() => rmSync(home, { recursive: true }));

const find = (environment = {}, settings = {}) =>
  findConnection({ HEDDLE_HOME: home, ...environment }, Configuration.of(settings));
const startByUp = () =>
  writeFileSync(join(home, 'cluster.json'), JSON.stringify({ rpc: '127.0.0.1:7001', token: 'local', pids: {} }));

function startByHand(rpc = '127.0.0.1:8032') {
  mkdirSync(join(home, 'resourcemanager'));
  publish(join(home, 'resourcemanager'), { rpc, sites: [] });
  writeFileSync(join(home, 'resourcemanager', 'admin.token'), 'by-hand\n');
}

test('with no cluster, says how to start one', () => {
  expect(find).toThrow(/No cluster is running.*heddle up/);
});

test('the environment beats cluster.json, which beats the configuration', () => {
  const settings = { 'yarn.resourcemanager.address': '127.0.0.1:7002' };
  expect(find({}, settings)).toEqual({ address: '127.0.0.1:7002', token: undefined });
  startByHand();
  expect(find()).toEqual({ address: '127.0.0.1:8032', token: 'by-hand' });
  expect(find({}, settings)).toEqual({ address: '127.0.0.1:7002', token: undefined });
  startByUp();
  expect(find({}, settings)).toEqual({ address: '127.0.0.1:7001', token: 'local' });
  expect(find({ HEDDLE_TOKEN: 'mine' })).toEqual({ address: '127.0.0.1:7001', token: 'mine' });
  const environment = { HEDDLE_RM: ' 127.0.0.1:7003\r', HEDDLE_TOKEN: 'mine\r\n' };
  expect(find(environment)).toEqual({ address: '127.0.0.1:7003', token: 'mine' });
});

test('a token found on this machine goes only to its own cluster', () => {
  startByUp();
  startByHand();
  expect(find({ HEDDLE_RM: '127.0.0.1:7001' }).token).toBe('local');
  expect(find({ HEDDLE_RM: '127.0.0.1:8032' }).token).toBe('by-hand');
  expect(find({ HEDDLE_RM: '127.0.0.1:7003' }).token).toBeUndefined();
});

const PIN = 'A'.repeat(43);

test.each([
  ['a:1', 'a:1', '', 'by-hand'],
  ['a:1', 'b:1', '', undefined],
  ['a:1,b:1', 'b:1', '', 'by-hand'],
  [`a:1#${PIN}`, 'alias:1', '', 'by-hand'],
  [`a:1#${PIN}`, 'b:1', 'B'.repeat(43), undefined],
  ['a:1#ca', 'b:1', 'ca', undefined],
])('the admin token of %s, where the configuration names %s with the pin %j, is %s', (own, named, pin, token) => {
  startByHand(own);
  const settings = { 'yarn.resourcemanager.address': named, ...(pin && { 'heddle.tls.resourcemanager-pin': pin }) };
  expect(find({}, settings).token).toBe(token);
  expect(find({ HEDDLE_RM: named }, settings).token).toBe(token);
});

test('a HEDDLE_RM that is no address is refused', () => {
  expect(() => find({ HEDDLE_RM: 'http://127.0.0.1:7001' })).toThrow(/must be the ResourceManager's host:port/);
});

test.each(['', '{"rpc":', 'null', '{"rpc": 1}'])('a cluster.json of %j is called damaged', (text) => {
  writeFileSync(join(home, 'cluster.json'), text);
  expect(find).toThrow(/cluster.json is damaged/);
});

test("several ResourceManagers come from HEDDLE_RM, or from Hadoop's keys", () => {
  expect(find({ HEDDLE_RM: 'a:1, b:2' }).address).toBe('a:1,b:2');
  const settings = {
    'yarn.resourcemanager.ha.enabled': 'true',
    'yarn.resourcemanager.ha.rm-ids': 'rm1, rm2',
    'yarn.resourcemanager.hostname.rm1': 'a',
    'yarn.resourcemanager.address.rm2': 'b:9',
  };
  expect(find({}, settings).address).toBe('a:8032,b:9');
  expect(() => find({}, { ...settings, 'yarn.resourcemanager.ha.rm-ids': 'rm3' })).toThrow(/hostname\.rm3/);
});
