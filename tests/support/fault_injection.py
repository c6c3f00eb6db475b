"""Run the command line with one injected fault. The first argument names its function."""

import os
import signal
import sys
import time


def build_faulty_command(fault_name):
    return [sys.executable, __file__, fault_name]


def use_torch_on_cpu():
    from codeword import detector
    from codeword.inference.backends.pytorch import TorchBackend

    detector.load_backend = TorchBackend.load


def delay_scoring():
    from codeword import detector

    detector._CANDIDATE_CHUNK_SIZE = 1
    _add_scoring_hook(lambda: time.sleep(1))


def hang_in_scoring():
    _add_scoring_hook(lambda: time.sleep(600))


def crash_in_scoring():
    _add_scoring_hook(lambda: 1 / 0)


def kill_before_commit():
    from codeword_streams.kafka.producer import Producer
    from codeword_streams.kafka.transactional_producer import TransactionalProducer

    for producer_class in (Producer, TransactionalProducer):
        _add_hook(
            producer_class, "commit_transaction", lambda: os.kill(os.getpid(), signal.SIGKILL)
        )


def pause_before_send():
    from codeword_streams.worker.processor import BatchProcessor

    hooks = iter([lambda: os.kill(os.getpid(), signal.SIGSTOP)])
    _add_hook(BatchProcessor, "_send_results", lambda: next(hooks, lambda: None)())


def delay_group_join(set_attribute=setattr):
    from kafka import KafkaConsumer
    from kafka.coordinator.base import BaseCoordinator

    join_and_sync = BaseCoordinator._do_join_and_sync_async

    async def join_with_delay(coordinator):
        assignment = await join_and_sync(coordinator)
        await coordinator._manager._net.sleep(1)
        return assignment

    defaults = KafkaConsumer.DEFAULT_CONFIG | {"metadata_max_age_ms": 500}
    set_attribute(KafkaConsumer, "DEFAULT_CONFIG", defaults)
    set_attribute(BaseCoordinator, "_do_join_and_sync_async", join_with_delay)


def _add_hook(owner, method_name, hook):
    """Call `hook` before each call of the method `method_name` of `owner`."""
    method = getattr(owner, method_name)
    setattr(owner, method_name, lambda *arguments: (hook(), method(*arguments))[1])


def _add_scoring_hook(hook):
    from codeword.inference.cascade import Cascade

    _add_hook(Cascade, "submit", hook)


if __name__ == "__main__":
    from codeword_streams.cli.main import main

    globals()[sys.argv.pop(1)]()
    main()
