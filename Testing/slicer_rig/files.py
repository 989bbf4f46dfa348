"""The IO manager behind a dropped file."""

import re

import slicer


class _ReaderParent:
    __slots__ = ("_messages", "_reader", "loadedNodes")

    def __init__(self, reader_class):
        self.loadedNodes, self._messages = (), slicer.vtkMRMLMessageCollection()
        self._reader = reader_class(self)

    def userMessages(self):
        return self._messages

    def supportedNameFilters(self, path, /):
        filters = self._reader.extensions()
        endings = {each: re.findall(r"\*([^\s()]*)", each.lower()) for each in filters}
        return tuple(each for each in filters if path.lower().endswith(tuple(endings[each])))


class Files:
    def __init__(self):
        self._readers = []

    def _register(self, reader_class):
        self._readers.append(_ReaderParent(reader_class))

    def fileType(self, path, /):
        """Of the scripted reader that wants the file."""
        for each in self._readers:
            judge = getattr(each._reader, "canLoadFileConfidence", each.supportedNameFilters)
            if judge(str(path)):
                return each._reader.fileType()
        return "NoFile"

    def loadNodes(self, file_type, properties, loaded, messages, /):
        succeeded, nodes = False, []
        for each in self._readers:
            if each._reader.fileType() == file_type:
                each.userMessages().ClearMessages()
                succeeded = each._reader.load(dict(properties))
                if not isinstance(succeeded, bool):
                    raise TypeError("a reader's load must return a bool")
                messages.AddMessages(each.userMessages())
                nodes = map(slicer.mrmlScene.GetNodeByID, each.loadedNodes * succeeded)
        for node in nodes:
            loaded.AddItem(node)
        return succeeded
