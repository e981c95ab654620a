import { integer, key } from '../key.ts';

export const storeKeys = {
  reserveMb: key('heddle.resourcemanager.store.reserve-mb', integer(0, 256), {
    fallback: '16',
    about: 'Disk space that the store holds back, so that running jobs can go on once the disk is full.',
  }),
};
