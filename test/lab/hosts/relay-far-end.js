// Runs on the operator. Each connection to the unix socket names a target in its first line, and is joined to it.
import { connect, createServer } from 'node:net';

createServer({ allowHalfOpen: true }, (near) => {
  near.on('error', () => {});
  near.once('data', (first) => {
    const end = first.indexOf('\n');
    const [host, port] = first.subarray(0, end).toString().split(' ');
    const far = connect({ host, port: Number(port), allowHalfOpen: true, noDelay: true });
    far.on('error', () => near.destroy());
    near.on('close', () => far.destroySoon());
    far.write(first.subarray(end + 1));
    near.pipe(far).pipe(near);
  });
}).listen(process.argv[2], () => console.log('listening'));
