// The ResourceManager's ports. They outlast its terms, and between terms they answer as a standby.

import { type Address, formatAddress } from '../../lib/address.ts';
import { ANONYMOUS } from '../../lib/auth/access.ts';
import type { Principal } from '../../lib/auth/tokens.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import type { Key } from '../../lib/config/key.ts';
import { clusterKeys } from '../../lib/config/keys/cluster.ts';
import { hadoopKeys } from '../../lib/config/keys/hadoop.ts';
import { resourceManagerKeys as keys } from '../../lib/config/keys/resourcemanager.ts';
import { ofManager } from '../../lib/config/managers.ts';
import type { HadoopServer } from '../../lib/hadoop/server.ts';
import { type HttpServer, serveHttp } from '../../lib/http/server.ts';
import type { Log } from '../../lib/log.ts';
import type { CallerVerdict } from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import type { Endpoint } from '../../lib/rpc/listen.ts';
import { Operations } from '../../lib/rpc/operations.ts';
import { Quotas } from '../../lib/rpc/quotas.ts';
import { RpcServer } from '../../lib/rpc/server.ts';
import type { Protection } from '../../lib/tls/identity.ts';
import { publish } from '../../lib/tls/published.ts';
import { siteOf, withPin } from '../../lib/tls/target.ts';
import { authenticate } from './core/access/tokens.ts';
import { SERVICES } from './operations/services.ts';
import type { Term } from './term.ts';
import { openProtection, publishedBy } from './tls.ts';

/** What is known between terms. */
interface Candidacy {
  readonly problem?: string | undefined;
  readonly leader?: string | undefined;
}

export class Front {
  readonly operations: Operations;
  /** These are known once it listens. `target` is `rpc` with its pin. */
  rpc = '';
  target = '';
  web = '';
  hadoop: string | undefined;
  private readonly server: RpcServer;
  private term: Term | undefined;
  private http: HttpServer | undefined;
  private gateway: HadoopServer | undefined;
  private candidacy: Candidacy = {};
  private readonly allowsAnonymous: boolean;

  /** `id` is undefined without high availability. */
  constructor(
    private readonly configuration: Configuration,
    private readonly id: string | undefined,
    private readonly log: Log,
  ) {
    if (configuration.get(hadoopKeys.isEnabled) && !configuration.get(keys.trustUserName))
      throw new HeddleError({ code: 'HADOOP_NEEDS_TRUST' });
    this.allowsAnonymous = configuration.get(keys.anonymousRead);
    this.operations = new Operations(
      SERVICES,
      (token) => this.authenticate(token),
      () => this.activeTerm() !== undefined,
      new Quotas(configuration),
    );
    this.server = new RpcServer(this.operations, log, () => this.operations.isInService() && !this.term?.problem());
  }

  async listen(candidacy = this.candidacy): Promise<void> {
    this.candidacy = candidacy;
    const protection = await openProtection(this.configuration);
    const { identity } = protection;
    const [rpcKey, webKey] = [this.own(clusterKeys.resourceManagerAddress), this.own(keys.webAddress)];
    const advertised = (key: Key<Address>, port: number) => formatAddress({ ...this.configuration.get(key), port });
    this.rpc = advertised(rpcKey, await this.server.listen(this.endpointOf(rpcKey, protection)));
    this.target = withPin(this.rpc, identity?.pin);
    const role = () => (this.activeTerm() ? 'active' : 'standby');
    const problem = () => (this.activeTerm()?.problem ?? (() => candidacy.problem))();
    const { operations, configuration, log } = this;
    const trustsNames = configuration.get(keys.trustUserName);
    if (trustsNames)
      log.warn({ key: keys.trustUserName.name }, 'anyone who reaches the web port can run commands as any user');
    const claimSecret = () => (trustsNames ? this.activeTerm()?.state.keys.newest.key : undefined);
    const standby = () =>
      this.activeTerm() ? undefined : { leader: candidacy.leader, refusal: this.standbyRefusal() };
    this.http = await serveHttp(this.endpointOf(webKey, protection), {
      quotas: operations.quotas,
      problem,
      role: this.id === undefined ? undefined : role,
      loadRoutes: async () =>
        (await import('./http/routes.ts')).routesOf({ operations, configuration, log, claimSecret, standby }),
    });
    this.web = siteOf({ httpAddress: advertised(webKey, this.http.port), pin: identity?.pin });
    if (configuration.get(hadoopKeys.isEnabled)) await this.listenForHadoop(protection);
    publish(configuration.get(keys.stateDirectory), publishedBy(configuration, identity, this));
  }

  /** Lets calls through to the term, until the one returned is closed. */
  open(term: Term): Term {
    this.term = term;
    term.state.hadoopAddress = this.hadoop;
    const close = () => {
      term.close();
      this.standBy();
    };
    return { ...term, close };
  }

  verdictOn(token: string): CallerVerdict {
    const cluster = { trustsUserName: this.configuration.get(keys.trustUserName), web: this.web };
    try {
      const { groups, ...caller } = this.authenticate(token);
      return { ...cluster, outcome: { $case: 'caller', value: { ...caller, groups: [...groups] } } };
    } catch (error) {
      if (!(error instanceof HeddleError) || error.reason.retryable) throw error;
      return { ...cluster, outcome: { $case: 'refusal', value: error.reason } };
    }
  }

  close(): void {
    this.http?.close();
    this.gateway?.close();
    this.server.close();
  }

  private async listenForHadoop({ allowsPlaintext }: Protection): Promise<void> {
    const { hadoopGateway } = await import('./hadoop/gateway.ts');
    const { operations, log, web } = this;
    this.gateway = hadoopGateway({ operations, log, web, keys: () => this.requireTerm().state.keys });
    const key = this.own(hadoopKeys.resourceManagerAddress);
    const port = await this.gateway.listen(this.endpointOf(key, { allowsPlaintext }));
    this.hadoop = formatAddress({ ...this.configuration.get(key), port });
    if (this.term) this.term.state.hadoopAddress = this.hadoop;
  }

  /** Open calls are cut off as by a crash. STANDBY would tell their callers that nothing was done. */
  private standBy(): void {
    this.term = undefined;
    this.server.hangUp();
    this.http?.hangUp();
    this.gateway?.hangUp();
    this.operations.withdraw();
  }

  private activeTerm(): Term | undefined {
    return this.term?.isActive() ? this.term : undefined;
  }

  private requireTerm(): Term {
    const term = this.activeTerm();
    if (!term) throw this.standbyRefusal();
    return term;
  }

  private authenticate(token: string | undefined): Principal {
    const term = this.requireTerm();
    if (token) return authenticate(term.state, token);
    if (this.allowsAnonymous) return ANONYMOUS;
    throw new HeddleError({ code: 'NO_TOKEN' });
  }

  private standbyRefusal(): HeddleError {
    return new HeddleError({ code: 'STANDBY', address: this.rpc, problem: this.candidacy.problem ?? '' });
  }

  private own(key: Key<Address>): Key<Address> {
    return this.id === undefined ? key : ofManager(key, this.id);
  }

  private endpointOf(key: Key<Address>, protection: Protection): Endpoint {
    const { configuration } = this;
    const { host, port } = configuration.get(key);
    return {
      address: { host: configuration.get(keys.bindHost) || host, port },
      key: key.name,
      ...protection,
      orAnyPort: configuration.get(keys.anyPort),
    };
  }
}
