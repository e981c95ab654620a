// Who may do what, beyond what a token's role allows.
import { type Acl, parseAcl } from '../../auth/acl.ts';
import { boolean, key, type ValueType } from '../key.ts';

export const acl: ValueType<Acl> = { expected: 'users, a space, then groups', parse: parseAcl };

export const accessKeys = {
  checksSubmitters: key('yarn.acl.enable', boolean, {
    fallback: 'true',
    about: "`false` lets every user submit to every queue. It opens nobody's applications to others.",
  }),
  admins: key('yarn.admin.acl', acl, {
    fallback: ' ',
    about: 'Who administers the cluster and every queue, besides the admin role.',
  }),
};
